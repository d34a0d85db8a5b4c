"""Read a notebook, fade a solution into its template, and make a student's copy."""

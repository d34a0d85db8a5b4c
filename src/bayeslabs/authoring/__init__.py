"""From a solution to everything that is made of it: its references and its template."""

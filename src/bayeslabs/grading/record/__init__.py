"""The lasting record of a term. Every table and page that the grader writes is a view of it."""

"""From the record's attempts and decisions to each student's grade."""

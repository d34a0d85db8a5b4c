"""`bayeslabs mark`: the marking page, on this computer alone."""

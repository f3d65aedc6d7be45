"""A folder of the user's own protocols, which are quoted beside a label and never as one."""

"""`relay demo`: a whole run in a scratch folder, with scripts in place of coding agents."""

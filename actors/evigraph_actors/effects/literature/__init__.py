"""Literature: searches of three services, Crossref, and the user's BibTeX."""

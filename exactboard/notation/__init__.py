"""Numbers and labelled tables as text, so that results can show themselves."""

"""Signs, in experiment code and its output, that results are not what they claim to be."""

"""Who does the work: Algorithm 1, the roles, the effects and their hosts."""

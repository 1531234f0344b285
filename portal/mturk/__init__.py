"""Mechanical Turk's Requester API. Like a page, it translates, and the domain functions decide."""

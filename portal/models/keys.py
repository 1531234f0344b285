"""Keys to the Requester API."""

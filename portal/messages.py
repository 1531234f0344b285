"""Messages to workers, which they read in the portal."""

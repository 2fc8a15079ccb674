"""What both servers share. Nothing here is public API."""

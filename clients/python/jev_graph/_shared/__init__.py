"""All that the services and the app may use of the client beyond its public API. It is not for users."""

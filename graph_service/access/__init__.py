"""What a caller may see: hidden columns, secrets, scopes and tenants."""

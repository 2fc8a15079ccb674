"""Forms: what a question can mean, the choices that make one, and the query that it becomes."""

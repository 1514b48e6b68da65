"""The profile of a database table or query, through SQLAlchemy."""

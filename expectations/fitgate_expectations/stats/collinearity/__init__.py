"""How far columns repeat one another: correlation, association and VIF."""

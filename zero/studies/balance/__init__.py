"""`zero balance`: how a game plays from its true start, when it is played well."""

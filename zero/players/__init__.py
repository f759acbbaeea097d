"""Who can play. `parse` turns text into a `PlayerSpec` without JAX, and `build` turns that into a `Player`."""

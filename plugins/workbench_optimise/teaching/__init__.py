"""The simplex method and the graphical method as textbooks show them, in exact fractions."""

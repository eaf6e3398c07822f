"""How values are written: numbers, classes, compass points and dates, in any kind of column."""

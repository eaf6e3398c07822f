"""What `times` is made of: reading times, the spans they stand for, and folding onto a cycle."""

"""What the public calls return: thin fronts over the records of the layers below."""

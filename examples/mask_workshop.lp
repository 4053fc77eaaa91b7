# A workshop carves and finishes two kinds of mask. Profit is in thousands.
max 3x1 + 2x2
carving:    x1 + x2 <= 80
finishing: 2x1 + x2 <= 100
demand:     x1      <= 40
x1, x2 >= 0

"""What can be said of dated data.

verdict     whether a peak comes back, with no model
sandwich    how sure the typical season is
left_out    what holds without any one season
top         where the average season is highest, with no model
months      the busiest months, where they belie a curve through monthly counts
between     growth, drift, the spread of the peak and the next one
table       each season's own dates
surge       the weeks of one year that stand far above those of the others
excess      the stretch in which the cases exceed the curves, season after season
chronology  when peaks came, if they came just once
within      two groups compared season by season
weekdays    whole days of the week set against one another
folded      the allowance for seasons when they are folded into one curve
"""

"""The knockoff filter (Barber and Candès 2015; Candès, Fan, Janson and Lv 2018).

``construction`` gives each column a knockoff: a copy with the same correlations that says nothing
more about y. ``statistics`` compares the two, and ``selection`` keeps the clear winners.
"""

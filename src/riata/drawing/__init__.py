"""Plots of paths and tuning curves, and the axes and labels that all plots share."""

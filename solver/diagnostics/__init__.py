"""Measurements of a fitted model: margins, losses and signs of a poor fit."""

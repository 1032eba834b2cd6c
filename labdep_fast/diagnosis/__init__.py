"""Logical forms, decision trees and explanations."""

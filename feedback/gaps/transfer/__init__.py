"""Imports past questions and exports reports. An import tells nobody, and adds no row twice."""

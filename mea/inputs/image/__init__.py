"""Pictures: the parts are the cells of a grid."""

# The globals that selene should know.
base: lua51
globals:
  vim:
    any: true

# The line file's `practice`.
name: practice

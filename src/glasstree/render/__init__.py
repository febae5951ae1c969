"""Trees as text and pictures.

What differs by task is chosen from a dict by the task's name. A new task needs an entry in each of these:

- `leaves.py`, for the figures of a node;
- `wording/task_summaries.py`, for sentences about a whole table or model;
- `working/node_summaries.py`, for a node in the working;
- `working/arithmetic/methods.py`, for the derivation of its splits;
- `report/errors.py`, for the report's view of the errors;
- `picture/leaf_styles.py`, for the colours and bars of a picture;
- `charts/prediction_plots.py`, for plots of the predictions.

A tree with an event, a rare class or a target of 0 and 1 is shown with rates, whatever its task. That starts at
`leaf_figures/rates.py`.
"""

"""What a figure that matches is said to show."""

import reliability as rel


def test_no_figure_of_the_reconstruction_is_called_simply_matched():
    statuses = {row["figure"]: (row["kind"], row["status"]) for row in rel.reproduce().comparison}
    assert statuses["GPT-5.4: kappa"] == ("published", "matched by construction")
    assert statuses["GPT-5.4: recall"] == ("implied", "implied by the published figures")
    assert statuses["Attorneys: Fleiss' kappa"] == (
        "unpublished",
        "dependent on the reconstruction",
    )

"""The other captions with which each caption is compared."""

from collections import defaultdict
from collections.abc import Sequence


def same_image(images: Sequence[int]) -> list[list[int]]:
    """The other captions of each caption's image. An image of −1 is none."""
    of_image = defaultdict(list)
    for index, image in enumerate(images):
        of_image[image].append(index)
    return [
        [other for other in of_image[image] if other != index] if image >= 0 else []
        for index, image in enumerate(images)
    ]

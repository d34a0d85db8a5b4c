from .checks.session import check as check
from .datasets import data_path as data_path
from .datasets import load as load

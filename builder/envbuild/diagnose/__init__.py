"""The code behind `doctor`, `explain`, `bench` and `diff`, which help the user find out why something fails."""

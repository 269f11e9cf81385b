# Keeps the inode of out/greeting.txt, so that a container which mounts that one file sees each change.
# From this folder:
#
#   liveconf render -once -diff -config mounted.hcl
#   liveconf render -once -timeout 10s -config mounted.hcl

template {
  contents    = "{{ (file `site.yaml` | parseYAML).greeting }}\n"
  destination = "out/greeting.txt"
  in_place    = true
}

[{{ key "" }}] {{ keyExists "" }} {{ keyOrDefault "" "d" }} {{ ls "" | toJSON }} {{ safeTree "" | toJSON }}
{{ service | toJSON }} {{ connect "" "any" | toJSON }} {{ caLeaf "" }} {{ service "web|," | toJSON }}
{{ services "" | len }} {{ nodes "@" "dc1" | len }} {{ datacenters false }} {{ datacenters true }}

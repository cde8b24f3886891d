# The peer's pipeline, as a Go template. Each thread sends its batch one record
# at a time, so there are as many requests in flight as threads.
http:
  enabled: false
logger:
  level: WARN
metrics:
  none: {}
input:
  csv:
    paths: [{{printf "%q" .File}}]
    batch_count: 50
pipeline:
  threads: {{.Threads}}
  processors:
    - mapping: |
        let id = this.ENTITY_ID.escape_html()
        meta id = $id
        root = {{printf "%q" .Request}}.format($id, $id, this.ENTITY_TYPE.escape_html())
    - http:
        url: {{.URL}}
        verb: PUT
        headers: {{.Headers}}
    - mapping: |
        root = if !errored() && content().contains("<ResultCode>SUCCESS<") && !content().contains("<ResultCode>FATAL<") {
          deleted()
        } else {
          "%v: %v".format(@id, error())
        }
output:
  file:
    path: failed.txt
    codec: lines

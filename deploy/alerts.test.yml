# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: One process is a ticket, and all of them a page
    interval: 1m
    input_series:
      - { series: 'up{job="fanline", instance="a"}', values: 0x30 }
      - { series: 'up{job="fanline", instance="b"}', values: 1x19 0x10 }
    alert_rule_test:
      - { alertname: FanlineDown, eval_time: 15m }
      - alertname: FanlineProcessDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: fanline, severity: ticket, instance: a }
            exp_annotations: { summary: One API process is down or cut off from PostgreSQL. }
      - alertname: FanlineDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations: { summary: No API process answers. }
      - { alertname: FanlineProcessDown, eval_time: 25m }

  - name: So it is with PostgreSQL, whose outage pages only once
    interval: 1m
    input_series:
      - { series: 'fanline_postgres_up{job="fanline", instance="a"}', values: 0x30 }
      - { series: 'fanline_postgres_up{job="fanline", instance="b"}', values: 1x19 0x10 }
      - {
          series: 'fanline_http_requests_total{job="fanline", instance="a", route="getFeed", status="200"}',
          values: 0x30,
        }
      - {
          series: 'fanline_http_requests_total{job="fanline", instance="a", route="getFeed", status="503"}',
          values: 0x19 0+600x10,
        }
    alert_rule_test:
      - { alertname: FanlinePostgresDown, eval_time: 15m }
      - alertname: FanlineProcessDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: fanline, severity: ticket, instance: a }
            exp_annotations: { summary: One API process is down or cut off from PostgreSQL. }
      - alertname: FanlinePostgresDown
        eval_time: 29m
        exp_alerts:
          - exp_labels: { job: fanline, severity: page }
            exp_annotations: { summary: No API process reaches PostgreSQL. }
      - { alertname: FanlineErrors, eval_time: 29m }

  - name: Many requests fail or are slow
    interval: 1m
    input_series:
      - {
          series: 'fanline_http_requests_total{job="fanline", instance="a", route="getFeed", status="200"}',
          values: 0+6000x20,
        }
      - {
          series: 'fanline_http_requests_total{job="fanline", instance="a", route="getFeed", status="503"}',
          values: 0+600x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="1"}',
          values: 0+570x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="2.5"}',
          values: 0+600x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="+Inf"}',
          values: 0+600x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_count{job="fanline", instance="a", route="getFeed"}',
          values: 0+600x20,
        }
    alert_rule_test:
      - alertname: FanlineErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: fanline, severity: page }
            exp_annotations: { summary: Over 2% of requests fail. }
      - alertname: FanlineSlowFeeds
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: fanline, severity: page }
            exp_annotations: { summary: Over 1% of home pages take more than a second. }

  - name: A small share of a busy server's requests pages nobody
    interval: 1m
    input_series:
      - {
          series: 'fanline_http_requests_total{job="fanline", instance="a", route="getFeed", status="200"}',
          values: 0+6000x20,
        }
      - {
          series: 'fanline_http_requests_total{job="fanline", instance="a", route="getFeed", status="503"}',
          values: 0+60x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="1"}',
          values: 0+597x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="2.5"}',
          values: 0+600x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="+Inf"}',
          values: 0+600x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_count{job="fanline", instance="a", route="getFeed"}',
          values: 0+600x20,
        }
    alert_rule_test:
      - { alertname: FanlineErrors, eval_time: 15m }
      - { alertname: FanlineSlowFeeds, eval_time: 15m }

  - name: Nor does a large share of a quiet one's
    interval: 1m
    input_series:
      - {
          series: 'fanline_http_requests_total{job="fanline", instance="a", route="getFeed", status="200"}',
          values: 0+2x20,
        }
      - {
          series: 'fanline_http_requests_total{job="fanline", instance="a", route="getFeed", status="503"}',
          values: 0+1x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="1"}',
          values: 0+2x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="2.5"}',
          values: 0+3x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_bucket{job="fanline", instance="a", route="getFeed", le="+Inf"}',
          values: 0+3x20,
        }
      - {
          series: 'fanline_http_request_duration_seconds_count{job="fanline", instance="a", route="getFeed"}',
          values: 0+3x20,
        }
    alert_rule_test:
      - { alertname: FanlineErrors, eval_time: 15m }
      - { alertname: FanlineSlowFeeds, eval_time: 15m }

  - name: Lag is reported by its cause
    interval: 1m
    input_series:
      - { series: 'fanline_fanout_lag_seconds{job="fanline", instance="a"}', values: 100x60 }
      - { series: 'fanline_redis_up{job="fanline", instance="a"}', values: 0x19 1x40 }
      - { series: 'fanline_workers{job="fanline", instance="a"}', values: 1x19 0x19 1x20 }
    alert_rule_test:
      - { alertname: FanlineRedisDown, eval_time: 2m }
      - alertname: FanlineRedisDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: fanline, severity: ticket }
            exp_annotations: { summary: Redis or one of its shards is out of reach. }
      - { alertname: FanlineNoWorkers, eval_time: 15m }
      - { alertname: FanlineFanOutBehind, eval_time: 15m }
      - alertname: FanlineNoWorkers
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: fanline, severity: ticket }
            exp_annotations: { summary: No worker is running. }
      - { alertname: FanlineFanOutBehind, eval_time: 35m }
      - alertname: FanlineFanOutBehind
        eval_time: 55m
        exp_alerts:
          - exp_labels: { job: fanline, severity: ticket }
            exp_annotations: { summary: Fan-out is over a minute behind. }

  - name: Every process reports a dead letter, and it is one ticket
    interval: 1m
    input_series:
      - { series: 'fanline_dead_letters{job="fanline", instance="a"}', values: 0x9 1x10 }
      - { series: 'fanline_dead_letters{job="fanline", instance="b"}', values: 0x9 1x10 }
    alert_rule_test:
      - { alertname: FanlineDeadLetters, eval_time: 9m }
      - alertname: FanlineDeadLetters
        eval_time: 16m
        exp_alerts:
          - exp_labels: { job: fanline, severity: ticket }
            exp_annotations: { summary: A job has used up its retries. }

  - name: Memory is full only where it has a limit
    interval: 1m
    input_series:
      - { series: 'fanline_timeline_memory_bytes{job="fanline", instance="a", server="1"}', values: 95x80 }
      - { series: 'fanline_timeline_memory_limit_bytes{job="fanline", instance="a", server="1"}', values: 0x39 100x40 }
    alert_rule_test:
      - { alertname: FanlineTimelineMemoryFull, eval_time: 39m }
      - alertname: FanlineTimelineMemoryFull
        eval_time: 75m
        exp_alerts:
          - exp_labels: { job: fanline, severity: ticket }
            exp_annotations: { summary: A Redis server has used over 90% of its memory. }

# For a Prometheus job named "fanline" that scrapes each API process. docs/operations.md says what to do about each.
# A page means that users are affected now. A ticket means that feeds are still exact, and it can wait for the morning.
groups:
  - name: fanline-pages
    rules:
      - alert: FanlineDown
        expr: absent(up{job="fanline"} == 1)
        for: 2m
        labels: { severity: page }
        annotations: { summary: No API process answers. }

      - alert: FanlinePostgresDown
        expr: max by (job) (fanline_postgres_up) == 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: No API process reaches PostgreSQL. }

      - alert: FanlineErrors
        expr: |
          sum by (job) (rate(fanline_http_requests_total{status=~"5..", route!="getReadiness"}[5m]))
            > clamp_min(0.02 * sum by (job) (rate(fanline_http_requests_total[5m])), 0.1)
          unless max by (job) (fanline_postgres_up) == 0
        for: 5m
        labels: { severity: page }
        annotations: { summary: Over 2% of requests fail. }

      - alert: FanlineSlowFeeds
        expr: |
          histogram_quantile(0.99,
            sum by (job, le) (rate(fanline_http_request_duration_seconds_bucket{route="getFeed"}[5m]))
          ) > 1
          and sum by (job) (rate(fanline_http_request_duration_seconds_count{route="getFeed"}[5m])) > 1
        for: 10m
        labels: { severity: page }
        annotations: { summary: Over 1% of home pages take more than a second. }

  - name: fanline-tickets
    rules:
      - alert: FanlineProcessDown
        expr: |
          (up{job="fanline"} == 0 and on (job) max by (job) (up) == 1)
          or (fanline_postgres_up == 0 and on (job) max by (job) (fanline_postgres_up) == 1)
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: One API process is down or cut off from PostgreSQL. }

      - alert: FanlineRedisDown
        expr: min by (job) (fanline_redis_up) == 0
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: Redis or one of its shards is out of reach. }

      - alert: FanlineNoWorkers
        expr: max by (job) (fanline_workers) == 0
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: No worker is running. }

      - alert: FanlineFanOutBehind
        expr: |
          max by (job) (fanline_fanout_lag_seconds) > 60
          unless max by (job) (fanline_workers) == 0
          unless min by (job) (fanline_redis_up) == 0
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: Fan-out is over a minute behind. }

      - alert: FanlineDeadLetters
        expr: max by (job) (fanline_dead_letters) > 0
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: A job has used up its retries. }

      - alert: FanlineTimelineMemoryFull
        expr: max by (job) (fanline_timeline_memory_bytes / (fanline_timeline_memory_limit_bytes > 0)) > 0.9
        for: 30m
        labels: { severity: ticket }
        annotations: { summary: A Redis server has used over 90% of its memory. }

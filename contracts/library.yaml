# Written by `npm run promises`. docs/stability.md explains it.

=: catalog
MeshError:
  =: function
  (1): '"bad_request" | "busy" | "config" | "confirm_required" | "failed" | "forbidden" | "foreign_reply" | "host_key" | "limit_reached" | "no_daemon" | "no_host" | "no_login" | "no_program" | "no_server" | "not_found" | "skipped" | "timeout" | "unknown_command" | "usage"'
  (2): string
  (3)?:
    cause?: any
    log?:
      =: array
      '[]': string
    nextStep?: string
  fromBody:
    =: function
    (1): &toBody
      code: '"bad_request" | "busy" | "config" | "confirm_required" | "failed" | "forbidden" | "foreign_reply" | "host_key" | "limit_reached" | "no_daemon" | "no_host" | "no_login" | "no_program" | "no_server" | "not_found" | "skipped" | "timeout" | "unknown_command" | "usage"'
      log?:
        =: array
        '[]': string
      message: string
      next_step?: string
    returns: &MeshError
      code: '"bad_request" | "busy" | "config" | "confirm_required" | "failed" | "forbidden" | "foreign_reply" | "host_key" | "limit_reached" | "no_daemon" | "no_host" | "no_login" | "no_program" | "no_server" | "not_found" | "skipped" | "timeout" | "unknown_command" | "usage"'
      log:
        =: array | undefined
        '[]': string
      name: '"MeshError"'
      nextStep: string | undefined
      toBody:
        =: function
        returns: *toBody
  returns: *MeshError
ROUTES:
  =: array
  '[]': '"kubectl" | "local" | "nats" | "ssh"'
VERDICTS:
  =: array
  '[]': '"healthy" | "left_alone" | "needs_confirm" | "needs_person" | "recovered" | "unreachable"'
connect:
  =: function
  (1)?: &ConnectOptions
    config?: string
    connectTimeoutMs?: number
    fallbackSender?: string
    lazy?: boolean
    login?:
      creds?: string
      nkey?: string
      password?: string
      token?: string
      user?: string
    reconnect?: boolean
    sender?: string
    servers?:
      =: array | string
      '[]': string
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns: &connectWith
    =: Promise
    <1>: &Client
      call:
        =: function
        (1): string
        (2): '"check-mcp" | "hold" | "kill-session" | "logs" | "ping" | "read-config" | "release" | "restart-gateway" | "restore-session" | "rollback-config" | "sessions" | "status"'
        (3)?: generic
        returns:
          =: Promise
          <1>: &AnyReply
            agent?: string
            command?: '"check-mcp" | "hold" | "kill-session" | "logs" | "ping" | "read-config" | "release" | "restart-gateway" | "restore-session" | "rollback-config" | "sessions" | "status" | null | string'
            error?: &error
              code: '"bad_request" | "busy" | "confirm_required" | "failed" | "forbidden" | "limit_reached" | "not_found" | "unknown_command"'
              log?:
                =: array
                '[]': string
              message: string
              next_step?: string
            ok?: boolean
            result?: generic
            '{}': any
      callRaw:
        =: function
        (1): string
        (2): '"check-mcp" | "hold" | "kill-session" | "logs" | "ping" | "read-config" | "release" | "restart-gateway" | "restore-session" | "rollback-config" | "sessions" | "status"'
        (3)?:
          '{}': any
        (4)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>: string
      checkMcp:
        =: function
        (1): string
        (2)?:
          server?: string
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            disabled:
              =: array
              '[]': string
            servers: &servers
              =: array
              '[]':
                error: null | string
                failure: '"auth" | "config" | "exited" | "missing_binary" | "protocol" | "refused" | "timeout" | null'
                latency_ms: number
                name: string
                next_step?: string
                ok: boolean
                target: null | string
                tools: null | number
                transport: '"http" | "sse" | "stdio"'
      close:
        =: function
        returns:
          =: Promise
          <1>: undefined
      cron: &Cron
        apply:
          =: function
          (1): &export
            '{}': &spec
              after?:
                =: array
                '[]': string
              after_timeout?: string
              agent?:
                =: '"claude" | "hermes" | "opencode" | "pi" | object'
                command: string
              budget?:
                usd_per_day: number
              catch_up?: '"all" | "once" | "skip"'
              context_from?:
                =: array
                '[]': string
              deliver?:
                =: array
                '[]': string
              env?:
                '{}': string
              hermes_home?: string
              host?: string
              identity?: string
              max_age?: string
              model?: string
              origin?:
                agent: string
                chat: string
                platform: string
                thread?: string
              overlap?: '"queue" | "replace" | "skip"'
              paused?: boolean
              prompt?: string
              provider?: string
              repeat?: number
              retries?: number
              run_as?: string
              schedule?: string
              script?: string
              script_style?: '"hermes" | "shell"'
              skills?:
                =: array
                '[]': string
              team?: &Team
                branch?: string
                credentials?:
                  =: array
                  '[]': string
                exclude?:
                  =: array
                  '[]': string
                fallback?:
                  agent:
                    =: '"claude" | "hermes" | "opencode" | "pi" | object'
                    command: string
                  model?: string
                  provider?: string
                  retry_after_ticks?: number
                kit?: string
                last_look?: string
                max_sessions?: number
                max_silence?: string
                max_usd?: number
                members:
                  '{}':
                    agent:
                      =: '"claude" | "hermes" | "opencode" | "pi" | object'
                      command: string
                    kit?: string
                    model?: string
                    provider?: string
                    role?: string
                    task?: string
                models?:
                  at_most?:
                    '{}': number
                  deny?:
                    =: array
                    '[]': string
                overrides?:
                  '{}':
                    branch?: string
                    push?: '"branch" | "none" | "upstream"'
                    setup?: string
                    target_commits?: number
                    test?: string
                projects: string
                push?: '"branch" | "none" | "upstream"'
                target_commits?: number
                test_timeout?: string
              timeout?: string
              timezone?: string
              toolsets?:
                =: array
                '[]': string
              workdir?: string
          (2)?:
            dryRun?: boolean
            onlyNew?: boolean
            prune?: boolean
            timeoutMs?: number
          returns:
            =: Promise
            <1>: &Applied
              changes:
                =: array
                '[]': &JobChange
                  change: '"added" | "changed" | "removed"'
                  fields:
                    =: array
                    '[]':
                      after?: any
                      before?: any
                      key: string
                  in_words?: string
                  name: string
                  next_times?:
                    =: array
                    '[]': string
              counts:
                added: number
                changed: number
                removed: number
                unchanged: number
              warnings:
                =: array
                '[]': string
        backup:
          =: function
          (1): string
          (2)?:
            force?: boolean
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              created_at: string
              file: string
              records: number
              sha256: string
        cancel:
          =: function
          (1): string
          (2)?:
            run?: string
            timeoutMs?: number
          returns: &runs
            =: Promise
            <1>: &runs2
              =: array
              '[]': &run
                attempts: number
                by?: string
                cost_usd: null | number
                delivery:
                  =: array
                  '[]':
                    attempts: number
                    reason?: string
                    status: '"delivered" | "failed" | "pending"'
                    target: string
                ended_at: null | string
                exit_code: null | number
                failure: '"auth" | "crash" | "rate_limit" | "script" | "setup" | "timeout" | null'
                job: string
                outcome: '"cancelled" | "failed" | "lost" | "missed" | "ok" | "pending" | "running" | "skipped" | "timeout"'
                quiet: boolean
                reason: null | string
                run: string
                slot: string
                slots?: number
                started_at: null | string
                tokens:
                  =: null | object
                  input: number
                  output: number
                until?: string
                worker: null | string
        changes:
          =: function
          (1)?: string
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              cursor: string
              has_more: boolean
              is_fresh: boolean
              jobs: &list
                =: array
                '[]': &pause
                  after:
                    =: array
                    '[]': string
                  host: null | string
                  last: &last
                    =: null | object
                    delivery: null | string
                    outcome: '"cancelled" | "failed" | "lost" | "missed" | "ok" | "pending" | "running" | "skipped" | "timeout"'
                    run: string
                    slot: string
                  last_ok_at?: null | string
                  name: string
                  next_at: null | string
                  owner: string
                  recent?: &recent
                    =: array
                    '[]':
                      delivery: null | string
                      ended_at: null | string
                      outcome: '"cancelled" | "failed" | "lost" | "missed" | "ok" | "pending" | "running" | "skipped" | "timeout"'
                      run: string
                      slot: string
                      started_at: null | string
                  schedule: null | string
                  state: '"backing_off" | "done" | "paused" | "running" | "scheduled"'
                  timezone: null | string
        events:
          =: function
          (1)?:
            limit?: number
            timeoutMs?: number
          returns: &eventsSince
            =: Promise
            <1>:
              =: array
              '[]':
                at: string
                command?: string
                id: string
                kind: string
                label?: string
                message: string
                outcome?: string
                sender?: string
                source: string
        eventsSince:
          =: function
          (1): Date
          (2)?:
            limit?: number
            timeoutMs?: number
          returns: *eventsSince
        export:
          =: function
          (1)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>: *export
        halt:
          =: function
          (1)?:
            reason?: string
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              confirmed:
                =: array
                '[]': string
              halt:
                at: string
                by: string
                id: string
                reason?: string
              unconfirmed:
                =: array
                '[]': string
        list:
          =: function
          (1)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>: *list
        output:
          =: function
          (1): string
          (2)?:
            run?: string
            timeoutMs?: number
          returns: &wait
            =: Promise
            <1>: &RunOutput
              output: null | string
              run: *run
        pause:
          =: function
          (1): string
          (2)?:
            timeoutMs?: number
          returns: &resume
            =: Promise
            <1>: *pause
        remove:
          =: function
          (1): string
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              job: string
        restore:
          =: function
          (1): string
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              created_at: string
              file: string
              records: number
              sha256: string
        resume:
          =: function
          (1): string
          (2)?:
            due?: Date
            timeoutMs?: number
          returns: *resume
        run:
          =: function
          (1): string
          (2)?:
            id?: string
            timeoutMs?: number
          returns: &logs
            =: Promise
            <1>: *run
        runs:
          =: function
          (1): string
          (2)?:
            limit?: number
            timeoutMs?: number
          returns: *runs
        show:
          =: function
          (1): string
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>: &JobDetail
              after:
                =: array
                '[]': string
              findings:
                =: array
                '[]':
                  code: string
                  message: string
                  next_step?: string
                  severity: '"critical" | "info" | "warning"'
              host: null | string
              in_words: string
              last: *last
              last_ok_at?: null | string
              name: string
              next_at: null | string
              next_times:
                =: array
                '[]': string
              owner: string
              recent?: *recent
              schedule: null | string
              spec: *spec
              spend:
                day: string
                limit_usd: null | number
                unknown_runs: number
                usd: number
              state: '"backing_off" | "done" | "paused" | "running" | "scheduled"'
              timezone: null | string
              updated_at: string
              updated_by: string
        spend:
          =: function
          (1)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              days:
                =: array
                '[]':
                  day: string
                  unknown_runs: number
                  usd: number
              jobs:
                =: array
                '[]':
                  job: string
                  limit_usd: null | number
                  usd: number
              limit_usd: null | number
        status:
          =: function
          (1)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>: &CronStatus
              findings:
                =: array
                '[]':
                  code: string
                  message: string
                  next_step?: string
                  severity: '"critical" | "info" | "warning"'
              halt:
                =: null | object
                at: string
                by: string
                id: string
                reason?: string
              jobs:
                paused: number
                pending: number
                running: number
                total: number
              leader:
                =: null | object
                host: string
                last_round_at: string
                pid: number
              replicas: number
              spend:
                day: string
                limit_usd: null | number
                unknown_runs: number
                usd: number
              will_fire: boolean
              workers:
                =: array
                '[]':
                  agents:
                    =: array
                    '[]': string
                  concurrency: number
                  live: boolean
                  name: string
                  running: number
        unhalt:
          =: function
          (1)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              was_halted: boolean
        wait:
          =: function
          (1): string
          (2): string
          (3)?: &WaitOptions
            onOutput?:
              =: function
              (1): string
              returns: undefined
            onRun?:
              =: function
              (1): *run
              returns: undefined
            signal?: AbortSignal
            timeoutMs?: number
          returns: *wait
      fleet:
        =: function
        (1)?:
          expect?:
            =: array
            '[]': string
          timeoutMs?: number
        returns:
          =: Promise
          <1>: &watchFleet
            agents:
              =: array
              '[]': &FleetAgent
                agent: string
                clock_skew_ms: null | number
                expects_leader?: 'true'
                gateway:
                  =: null | object
                  pid: null | number
                  state: '"absent" | "dead" | "degraded" | "running" | "stopped" | "unresponsive"'
                  uptime_s: null | number
                heals: boolean | null
                held_until: null | string
                host: null | string
                last_seen: null | string
                left: '"shutdown" | "stopped" | null'
                namesakes:
                  =: array
                  '[]':
                    host: string
                    pid: number
                ok: boolean
                problem: null | string
                state: '"absent" | "dead" | "degraded" | "left" | "no_heartbeat" | "running" | "silent" | "stopped" | "unknown" | "unresponsive"'
                uptime_s: null | number
                version: null | string
            at: string
            connected: boolean
            ok: boolean
            skipped: number
            truncated: boolean
      hold:
        =: function
        (1): string
        (2)?:
          for?: string
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            held_until: null | string
      killSession:
        =: function
        (1): string
        (2):
          dry_run?: boolean
          session_id: string
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            backup: null | string
            children:
              =: array
              '[]': string
            dry_run: boolean
            files:
              =: array
              '[]': string
            gateway:
              pid: null | number
              restarted: boolean
            messages: number
            messages_deleted: number
            routes:
              =: array
              '[]': string
            session_id: string
            warnings:
              =: array
              '[]': string
      logs:
        =: function
        (1): string
        (2)?:
          lines?: number
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            lines:
              =: array
              '[]': string
            source: null | string
      ops: &Ops
        ack:
          =: function
          (1): string
          (2): number
          (3): string
          (4)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              ack:
                at: string
                by: string
                id: string
                until: string
                why: string
              finding:
                =: null | object
                data?:
                  '{}': string
                first_seen: string
                id: string
                message: string
                rule: string
                scope?: string
                severity: '"critical" | "info" | "warning"'
                source: string
                status?: '"known" | "new"'
                subject: string
        findings:
          =: function
          (1)?:
            source?: string
            timeoutMs?: number
          returns:
            =: Promise
            <1>: &OpsFindings
              findings:
                =: array
                '[]':
                  ack?:
                    at: string
                    by: string
                    id: string
                    until: string
                    why: string
                  data?:
                    '{}': string
                  first_seen: string
                  id: string
                  message: string
                  rule: string
                  scope?: string
                  severity: '"critical" | "info" | "warning"'
                  source: string
                  status?: '"known" | "new"'
                  subject: string
              sources:
                =: array
                '[]':
                  agent: string
                  at: string
                  is_whole: boolean
                  source: string
                  total: number
        forget:
          =: function
          (1): string
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>: boolean
      peers: &Peers
        ask:
          =: function
          (1): string
          (2): string
          (3)?: &AskOptions
            context?: string
            expectedAction?: '"acknowledge" | "forward" | "reply"'
            expiresInMs?: number
            id?: string
            intent?: '"action_request" | "consultation" | "instruction" | "notification" | "review" | "unknown"'
            onTask?: &onTask
              =: function
              (1): &ask
                answer: null | string
                artifacts?:
                  =: array
                  '[]':
                    name?: string
                    parts:
                      =: array
                      '[]':
                        data?: any
                        filename?: string
                        media_type?: string
                        raw?: string
                        text?: string
                        url?: string
                context: string
                created_at: string
                expected_action: '"acknowledge" | "forward" | "reply"'
                expires_at: string
                flags?:
                  =: array
                  '[]': string
                from: string
                hops: number
                intent: '"action_request" | "consultation" | "instruction" | "notification" | "review" | "unknown"'
                kind: '"answer" | "message" | "record"'
                labels?:
                  '{}': string
                messages: &messages
                  =: array
                  '[]':
                    at: string
                    id: string
                    parts?:
                      =: array
                      '[]':
                        data?: any
                        filename?: string
                        media_type?: string
                        raw?: string
                        text?: string
                        url?: string
                    role: '"agent" | "user"'
                    text: string
                reason: null | string
                reply_to_task_id?: string
                state: '"canceled" | "completed" | "failed" | "input-required" | "rejected" | "submitted" | "working"'
                task: string
                to: string
                updated_at: string
                version: number
              returns: undefined
            parts?:
              =: array
              '[]':
                data?: any
                filename?: string
                media_type?: string
                raw?: string
                text?: string
                url?: string
            replyTo?: string
            signal?: AbortSignal
            task?: string
            timeoutMs?: number
            waitMs?: number
          returns: &cancel
            =: Promise
            <1>: *ask
        cancel:
          =: function
          (1): string
          (2)?:
            timeoutMs?: number
          returns: *cancel
        conversations:
          =: function
          (1)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              =: array
              '[]':
                last_at: string
                parties:
                  =: array
                  '[]': string
                pending: number
                tasks: number
        list:
          =: function
          (1)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              =: array
              '[]': &MeshPeer
                backend?: string
                description?: string
                name: string
                pending: number
                problem?: string
                seen_at: null | string
                skills?:
                  =: array
                  '[]':
                    description: string
                    name: string
                state: '"down" | "unseen" | "up"'
                url?: string
                warning?: string
        record:
          =: function
          (1):
            =: array
            '[]':
              answer: null | string
              artifacts?:
                =: array
                '[]':
                  name?: string
                  parts:
                    =: array
                    '[]':
                      data?: any
                      filename?: string
                      media_type?: string
                      raw?: string
                      text?: string
                      url?: string
              context: string
              created_at: string
              expected_action: '"acknowledge" | "forward" | "reply"'
              flags?:
                =: array
                '[]': string
              from: string
              id: string
              intent: '"action_request" | "consultation" | "instruction" | "notification" | "review" | "unknown"'
              labels?:
                '{}': string
              messages: *messages
              reason: null | string
              reply_to_task_id?: string
              state: '"canceled" | "completed" | "failed" | "input-required" | "rejected" | "submitted" | "working"'
              to: string
              updated_at: string
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              added: number
              known: number
        task:
          =: function
          (1): string
          (2)?: &TaskWaitOptions
            onTask?: *onTask
            signal?: AbortSignal
            timeoutMs?: number
            waitMs?: number
          returns: *cancel
        tasks:
          =: function
          (1)?: &TaskFilter
            after?: string
            context?: string
            limit?: number
            party?: string
            since?: string
            state?: '"canceled" | "completed" | "failed" | "input-required" | "rejected" | "submitted" | "working"'
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>: &TaskPage
              next: null | string
              tasks:
                =: array
                '[]': *ask
              total: number
        tell:
          =: function
          (1): string
          (2): string
          (3)?: &MessageOptions
            context?: string
            expectedAction?: '"acknowledge" | "forward" | "reply"'
            expiresInMs?: number
            id?: string
            intent?: '"action_request" | "consultation" | "instruction" | "notification" | "review" | "unknown"'
            parts?:
              =: array
              '[]':
                data?: any
                filename?: string
                media_type?: string
                raw?: string
                text?: string
                url?: string
            replyTo?: string
            task?: string
            timeoutMs?: number
          returns: *cancel
      ping:
        =: function
        (1): string
        (2)?:
          '{}': never
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            host: string
            pid: number
            uptime_s: number
            version: string
      readConfig:
        =: function
        (1): string
        (2)?:
          section?: string
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            config: any
            env_names:
              =: array
              '[]': string
      recover:
        =: function
        (1): string
        (2)?: &RecoverOptions
          confirm?: boolean
          onStep?:
            =: function
            (1): &steps
              code?: '"bad_request" | "busy" | "config" | "confirm_required" | "failed" | "forbidden" | "foreign_reply" | "host_key" | "limit_reached" | "no_daemon" | "no_host" | "no_login" | "no_program" | "no_server" | "not_found" | "skipped" | "timeout" | "unknown_command" | "usage"'
              evidence:
                =: array
                '[]': string
              id?: string
              outcome: '"failed" | "no_reply" | "ok" | "started"'
              step: '"kill-session" | "logs" | "ping" | "restart-gateway" | "sessions" | "status" | "wait"'
              summary: string
              via: '"kubectl" | "local" | "nats" | "ssh"'
            returns: undefined
          session?: string
          signal?: AbortSignal
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>: &Recovery
            agent: string
            message: string
            next_step?: string
            ok: boolean
            state: '"absent" | "dead" | "degraded" | "running" | "stopped" | "unresponsive" | null'
            steps:
              =: array
              '[]': *steps
            verdict: '"healthy" | "left_alone" | "needs_confirm" | "needs_person" | "recovered" | "unreachable"'
            via: '"kubectl" | "local" | "nats" | "ssh" | null'
      release:
        =: function
        (1): string
        (2)?:
          '{}': never
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            held_until: null | string
      restartGateway:
        =: function
        (1): string
        (2):
          confirm: 'true'
          force?: boolean
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            killed: boolean
            new_pid: number
            old_pid: null | number
            took_ms: number
            warnings:
              =: array
              '[]': string
      restoreSession:
        =: function
        (1): string
        (2):
          session_id: string
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            backup: string
            gateway:
              pid: null | number
              restarted: boolean
            messages_restored: number
            session_id: string
            warnings:
              =: array
              '[]': string
      rollbackConfig:
        =: function
        (1): string
        (2):
          confirm: 'true'
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            changes:
              =: array
              '[]': string
            killed: boolean
            new_pid: number
            old_pid: null | number
            rejected:
              =: array
              '[]': string
            took_ms: number
            warnings:
              =: array
              '[]': string
      sessions:
        =: function
        (1): string
        (2)?:
          limit?: number
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            sessions: &sessions
              =: array
              '[]':
                evidence:
                  =: array
                  '[]': string
                id: string
                last_active: null | string
                messages: number
                problems:
                  =: array
                  '[]': '"corrupt" | "in_recent_errors" | "oversized"'
                source: null | string
      status:
        =: function
        (1): string
        (2)?:
          '{}': never
        (3)?:
          id?: string
          sender?: string
          timeoutMs?: number
          via?: '"kubectl" | "local" | "nats" | "ssh"'
        returns:
          =: Promise
          <1>:
            findings:
              =: array
              '[]':
                blocks_restart?: boolean
                code: string
                message: string
                next_step?: string
                severity: '"critical" | "info" | "warning"'
            gateway:
              home: null | string
              kind: string
              pid: null | number
              responsive: boolean | null
              state: '"absent" | "dead" | "degraded" | "running" | "stopped" | "unresponsive"'
              unit: null | string
              uptime_s: null | number
            heals?: boolean
            held_until: null | string
            last_repair: &last_repair
              =: null | object
              command: string
              ended_at?: string
              message?: string
              new_pid?: number
              old_pid?: null | number
              outcome: '"failed" | "ok" | "running"'
              sender: string
              started_at: string
            mcp:
              configured: number
              enabled: number
              source: '"config"'
            plain_callers?:
              =: array
              '[]':
                commands:
                  =: array
                  '[]': string
                last_at: string
                source: null | string
            platforms:
              '{}': string
            restarts:
              limit: number
              per_s: number
              used: number
      team: &Teams
        history:
          =: function
          (1): string
          (2)?:
            limit?: number
            project?: string
            timeoutMs?: number
          returns:
            =: Promise
            <1>: &TeamHistory
              projects:
                =: array
                '[]':
                  barren: number
                  commits: number
                  cost_usd: number
                  project: string
                  sessions: number
                  unknown_cost: number
              sessions:
                =: array
                '[]': &SessionView
                  branch?: string
                  bus?: string
                  cli_fault?:
                    cli: string
                    kind: '"auth" | "setup"'
                    reason: string
                  commit_lines:
                    =: array
                    '[]': string
                  commits: number
                  cost_usd: null | number
                  deleted_files:
                    =: array
                    '[]': string
                  end?: '"lost" | "members_gone" | "not_started" | "spend_limit" | "stopped" | "target" | "time_limit"'
                  ended_at: null | string
                  false_claims:
                    =: array
                    '[]': string
                  folder?: string
                  job: string
                  last_message_at?: string
                  members: &members
                    =: array
                    '[]':
                      cli: string
                      cost_usd: null | number
                      id: string
                      model?: string
                      pid?: number
                      reason?: string
                      role: string
                      state: '"dead" | "done" | "running" | "stopped"'
                  messages: number
                  notes:
                    =: array
                    '[]': string
                  outcome: '"cancelled" | "failed" | "lost" | "missed" | "ok" | "pending" | "running" | "skipped" | "timeout"'
                  phase: '"checking" | "ended" | "preparing" | "working"'
                  project: null | string
                  reason?: string
                  run: string
                  started_at: null | string
                  target: number
                  tests?:
                    after?: '"absent" | "failed" | "passed"'
                    before: '"absent" | "failed" | "passed"'
                    command: null | string
                  uses_fallback: boolean
                  work?:
                    fault?: string
                    is_verified: boolean
                    status: '"kept" | "pushed"'
                    where: string
                  worker: null | string
                  working_since?: string
        logs:
          =: function
          (1): string
          (2):
            follow?: boolean
            member?: string
            onText:
              =: function
              (1): string
              returns: undefined
            run?: string
            signal?: AbortSignal
            timeoutMs?: number
          returns: *logs
        place:
          =: function
          (1): string
          (2):
            moves_on?: boolean
            project?: null | string
            use_fallback?: boolean
          (3)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>: &status
              fallback:
                =: null | object
                reason: string
                ticks_left: number
              findings:
                =: array
                '[]':
                  code: string
                  message: string
                  next_step?: string
                  severity: '"critical" | "info" | "warning"'
              host: null | string
              job: string
              last_tick_at: null | string
              next_project: null | string
              next_tick_at: null | string
              paused: boolean
              projects:
                =: array
                '[]': string
              session:
                =: null | object
                branch?: string
                bus?: string
                cli_fault?:
                  cli: string
                  kind: '"auth" | "setup"'
                  reason: string
                commit_lines:
                  =: array
                  '[]': string
                commits: number
                cost_usd: null | number
                deleted_files:
                  =: array
                  '[]': string
                end?: '"lost" | "members_gone" | "not_started" | "spend_limit" | "stopped" | "target" | "time_limit"'
                ended_at: null | string
                false_claims:
                  =: array
                  '[]': string
                folder?: string
                job: string
                last_message_at?: string
                members: *members
                messages: number
                notes:
                  =: array
                  '[]': string
                outcome: '"cancelled" | "failed" | "lost" | "missed" | "ok" | "pending" | "running" | "skipped" | "timeout"'
                phase: '"checking" | "ended" | "preparing" | "working"'
                project: null | string
                reason?: string
                run: string
                started_at: null | string
                target: number
                tests?:
                  after?: '"absent" | "failed" | "passed"'
                  before: '"absent" | "failed" | "passed"'
                  command: null | string
                uses_fallback: boolean
                work?:
                  fault?: string
                  is_verified: boolean
                  status: '"kept" | "pushed"'
                  where: string
                worker: null | string
                working_since?: string
              spend_today:
                limit_usd: null | number
                usd: number
        probe:
          =: function
          (1): string
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              checks:
                =: array
                '[]':
                  detail: string
                  fix?: string
                  name: string
                  ok: boolean
        status:
          =: function
          (1)?: string
          (2)?:
            timeoutMs?: number
          returns:
            =: Promise
            <1>:
              =: array
              '[]': *status
        stop:
          =: function
          (1): string
          (2)?:
            skip?: boolean
            timeoutMs?: number
          returns:
            =: Promise
            <1>: &TeamStopped
              runs: *runs2
              skipped: null | string
      watchFleet:
        =: function
        (1)?:
          expect?:
            =: array
            '[]': string
          signal?: AbortSignal
          timeoutMs?: number
        returns:
          =: AsyncGenerator
          <1>: *watchFleet
connectWith:
  =: function
  (1):
    alerts?:
      =: array
      '[]': string
    allow?:
      '{}':
        =: array
        '[]': '"check-mcp" | "hold" | "jobs" | "kill-session" | "logs" | "own-jobs" | "ping" | "read-config" | "release" | "restart-gateway" | "restore-session" | "rollback-config" | "sessions" | "status"'
    budget?:
      usd_per_day?: number
    deadMan?:
      everyMs: number
      url: string
    gateway?:
      when kind="hermes":
        bin?: string
        check?:
          =: array | string
          '[]': string
        healthTimeoutMs: number
        healthUrl?: string
        heartbeatFile?: string
        heartbeatMaxAgeMs: number
        home: string
        logFile?: string
        probe?:
          =: array | string
          '[]': string
        stableForMs: number
        startTimeoutMs: number
        stopGraceMs: number
        telegramQueue?:
          apiUrl?: string
          stuckForMs: number
          token?: string
        unit?: string
      when kind="service":
        check?:
          =: array | string
          '[]': string
        configFile?: string
        healthTimeoutMs: number
        healthUrl?: string
        heartbeatFile?: string
        heartbeatMaxAgeMs: number
        logFile?: string
        pidFile?: string
        probe?:
          =: array | string
          '[]': string
        stableForMs: number
        start?:
          =: array | string
          '[]': string
        startTimeoutMs: number
        stopGraceMs: number
        telegramQueue?:
          apiUrl?: string
          stuckForMs: number
          token?: string
        unit?: string
    hasFile?: boolean
    messages?:
      expire_after?: number
      hops?: number
      per_day?: number
      per_minute?: number
      turns?: number
    name: string
    namesBridge?: boolean
    namesGateway?: boolean
    namesOrchestrator?: boolean
    namesWeb?: boolean
    namesWorker?: boolean
    nats: &operator
      ca?: string
      cert?: string
      creds?: string
      isSenderGuessed?: boolean
      key?: string
      nkey?: string
      password?: string
      seed?: string
      sender?: string
      servers:
        =: array
        '[]': string
      token?: string
      user?: string
    operator?: *operator
    orchestrator?:
      creds?: string
      lease: number
      lost_after: number
      nkey?: string
      password?: string
      replicas?: number
      restart_server?: boolean
      sender?: string
      token?: string
      user?: string
    paths?:
      cacheDir: string
      configFile: string
      stateDir: string
    peers?:
      '{}':
        grace?: number
        kubectl?:
          command?:
            =: array | string
            '[]': string
          container?: string
          context?: string
          namespace?: string
          pod: string
        ssh?:
          command?:
            =: array | string
            '[]': string
          config_file?: string
          host: string
          identity_file?: string
          options?:
            '{}': string
          port: number | undefined
          user: string | undefined
    secrets?:
      =: array
      '[]': string
    targets?:
      '{}':
        when kind="command":
          folder: string
          run:
            =: array | string
            '[]': string
          timeoutMs: number
        when kind="discord":
          thread?: string
          url: string
        when kind="file":
          path: string
        when kind="ntfy":
          token?: string
          url: string
        when kind="peer":
          agent: string
        when kind="slack":
          url: string
        when kind="telegram":
          apiUrl: string
          chat: string
          thread?: number
          token: string
        when kind="webhook":
          headers:
            '{}': string
          secret?: string
          url: string
    watch?:
      everyMs: number
      failures: number
      graceMs: number
      heal: boolean
      longTurnMs: number
      perMs: number
      rebootGraceMs: number
      restarts: number
      rollback: boolean
    worker?:
      concurrency: number
      pass_env:
        =: array
        '[]': string
  (2)?:
    connectTimeoutMs?: number
    fallbackSender?: string
    lazy?: boolean
    reconnect?: boolean
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns: *connectWith
followEvents:
  =: function
  (1):
    name: string
    nats: *operator
    operator?: *operator
    paths:
      cacheDir: string
      configFile: string
      stateDir: string
  (2):
    agent?: string
    limit?: number
    sinceMs?: number
  (3): &Follower
    event:
      =: function
      (1):
        at: string
        command?: string
        id: string
        kind: string
        label?: string
        message: string
        outcome?: string
        sender?: string
        source: string
      returns: undefined
    link:
      =: function
      (1): boolean
      (2)?: string
      returns: undefined
    record:
      =: function
      (1): &readEvents
        events:
          =: array
          '[]':
            at: string
            command?: string
            id: string
            kind: string
            label?: string
            message: string
            outcome?: string
            sender?: string
            source: string
        omitted: number
        skipped: number
        unreadable:
          =: array
          '[]': string
      returns: undefined
    skipped:
      =: function
      (1): number
      returns: undefined
  (4): AbortSignal
  returns:
    =: Promise
    <1>: undefined
parseReply:
  =: function
  (1): string
  (2): string
  returns: &readReply
    agent?: string
    command?: '"check-mcp" | "hold" | "kill-session" | "logs" | "ping" | "read-config" | "release" | "restart-gateway" | "restore-session" | "rollback-config" | "sessions" | "status" | null | string'
    error?: *error
    ok?: boolean
    result?:
      backup?: null | string
      changes?:
        =: array
        '[]': string
      children?:
        =: array
        '[]': string
      config?: any
      disabled?:
        =: array
        '[]': string
      dry_run?: boolean
      env_names?:
        =: array
        '[]': string
      files?:
        =: array
        '[]': string
      findings?:
        =: array
        '[]':
          blocks_restart?: boolean
          code: string
          message: string
          next_step?: string
          severity: '"critical" | "info" | "warning"'
      gateway?:
        home?: null | string
        kind?: string
        pid: null | number
        responsive?: boolean | null
        restarted?: boolean
        state?: '"absent" | "dead" | "degraded" | "running" | "stopped" | "unresponsive"'
        unit?: null | string
        uptime_s?: null | number
      heals?: boolean
      held_until?: null | string
      host?: string
      killed?: boolean
      last_repair?: *last_repair
      lines?:
        =: array
        '[]': string
      mcp?:
        configured: number
        enabled: number
        source: '"config"'
      messages?: number
      messages_deleted?: number
      messages_restored?: number
      new_pid?: number
      old_pid?: null | number
      pid?: number
      plain_callers?:
        =: array
        '[]':
          commands:
            =: array
            '[]': string
          last_at: string
          source: null | string
      platforms?:
        '{}': string
      rejected?:
        =: array
        '[]': string
      restarts?:
        limit: number
        per_s: number
        used: number
      routes?:
        =: array
        '[]': string
      servers?: *servers
      session_id?: string
      sessions?: *sessions
      source?: null | string
      took_ms?: number
      uptime_s?: number
      version?: string
      warnings?:
        =: array
        '[]': string
    '{}': any
readEvents:
  =: function
  (1): string
  (2)?:
    agent?: string
    limit?: number
    sinceMs?: number
  returns:
    =: Promise
    <1>: *readEvents
readReply:
  =: function
  (1): '"check-mcp" | "hold" | "kill-session" | "logs" | "ping" | "read-config" | "release" | "restart-gateway" | "restore-session" | "rollback-config" | "sessions" | "status"'
  (2): *readReply
  returns: &Reading
    when kind="error":
      error: *MeshError
    when kind="foreign":
      ok: boolean
      reply:
        '{}': any
    when kind="result":
      result: generic
refuseInsideRun:
  =: function
  (1)?: ProcessEnv
  returns: undefined
type Ack:
  at: string
  by: string
  id: string
  until: string
  why: string
type AnyReply: *AnyReply
type Applied: *Applied
type ApplyOptions:
  dryRun?: boolean
  onlyNew?: boolean
  prune?: boolean
  timeoutMs?: number
type AskOptions: *AskOptions
type BackupSummary:
  created_at: string
  file: string
  records: number
  sha256: string
type CallOptions:
  id?: string
  sender?: string
  timeoutMs?: number
  via?: '"kubectl" | "local" | "nats" | "ssh"'
type Client: *Client
type CommandName: '"check-mcp" | "hold" | "kill-session" | "logs" | "ping" | "read-config" | "release" | "restart-gateway" | "restore-session" | "rollback-config" | "sessions" | "status"'
type ConnectOptions: *ConnectOptions
type Conversation:
  last_at: string
  parties:
    =: array
    '[]': string
  pending: number
  tasks: number
type Cron: *Cron
type CronOptions:
  timeoutMs?: number
type CronStatus: *CronStatus
type ErrorCode: '"bad_request" | "busy" | "config" | "confirm_required" | "failed" | "forbidden" | "foreign_reply" | "host_key" | "limit_reached" | "no_daemon" | "no_host" | "no_login" | "no_program" | "no_server" | "not_found" | "skipped" | "timeout" | "unknown_command" | "usage"'
type EventFilter:
  agent?: string
  limit?: number
  sinceMs?: number
type EventRecord: *readEvents
type Finding:
  code: string
  message: string
  next_step?: string
  severity: '"critical" | "info" | "warning"'
type Fleet: *watchFleet
type FleetAgent: *FleetAgent
type FleetOptions:
  expect?:
    =: array
    '[]': string
  timeoutMs?: number
type FleetState: '"absent" | "dead" | "degraded" | "left" | "no_heartbeat" | "running" | "silent" | "stopped" | "unknown" | "unresponsive"'
type Follower: *Follower
type ForeignReply:
  '{}': any
type GatewayState: '"absent" | "dead" | "degraded" | "running" | "stopped" | "unresponsive"'
type Job: *spec
type JobChange: *JobChange
type JobDetail: *JobDetail
type JobSummary: *pause
type Jobs: *export
type LinkOptions:
  connectTimeoutMs?: number
  fallbackSender?: string
  lazy?: boolean
  reconnect?: boolean
  via?: '"kubectl" | "local" | "nats" | "ssh"'
type MeshError: *MeshError
type MeshPeer: *MeshPeer
type MessageOptions: *MessageOptions
type Ops: *Ops
type OpsFinding:
  data?:
    '{}': string
  first_seen: string
  id: string
  message: string
  rule: string
  scope?: string
  severity: '"critical" | "info" | "warning"'
  source: string
  status?: '"known" | "new"'
  subject: string
type OpsFindings: *OpsFindings
type Origin:
  agent: string
  chat: string
  platform: string
  thread?: string
type ParamsInput: generic
type PeerCallOptions:
  timeoutMs?: number
type Peers: *Peers
type Place:
  moves_on: boolean
  project: null | string
type ProjectTotals:
  barren: number
  commits: number
  cost_usd: number
  project: string
  sessions: number
  unknown_cost: number
type Reading: *Reading
type RecoverOptions: *RecoverOptions
type Recovery: *Recovery
type RecoveryStep: *steps
type Reply:
  when ok=false:
    agent: string
    command: null | string
    error: *error
  when ok=true:
    agent: string
    command: '"check-mcp" | "hold" | "kill-session" | "logs" | "ping" | "read-config" | "release" | "restart-gateway" | "restore-session" | "rollback-config" | "sessions" | "status"'
    result: generic
type Result: generic
type RunOutput: *RunOutput
type RunView: *run
type SessionView: *SessionView
type Task: *ask
type TaskFilter: *TaskFilter
type TaskPage: *TaskPage
type TaskPart:
  data?: any
  filename?: string
  media_type?: string
  raw?: string
  text?: string
  url?: string
type TaskState: '"canceled" | "completed" | "failed" | "input-required" | "rejected" | "submitted" | "working"'
type TaskWaitOptions: *TaskWaitOptions
type Team: *Team
type TeamHistory: *TeamHistory
type TeamLogOptions:
  follow?: boolean
  member?: string
  onText:
    =: function
    (1): string
    returns: undefined
  run?: string
  signal?: AbortSignal
  timeoutMs?: number
type TeamProbeReply:
  checks:
    =: array
    '[]':
      detail: string
      fix?: string
      name: string
      ok: boolean
type TeamStatus: *status
type TeamStopped: *TeamStopped
type Teams: *Teams
type Verdict: '"healthy" | "left_alone" | "needs_confirm" | "needs_person" | "recovered" | "unreachable"'
type Via: '"kubectl" | "local" | "nats" | "ssh"'
type WaitOptions: *WaitOptions
type WatchFleetOptions:
  expect?:
    =: array
    '[]': string
  signal?: AbortSignal
  timeoutMs?: number

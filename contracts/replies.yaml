# Written by `npm run promises`. docs/stability.md explains it.

=: catalog
replies:
  bus:
    ack:
      id: number
    clear:
      cleared: boolean
      project: string
    confirm:
      '{}': never
    give-back:
      '{}': never
    heartbeat:
      agent: string
      last_seen: number
      status: string
    heartbeat-check:
      now: number
      stale:
        =: array
        '[]':
          id: string
          last_seen: number
          status: string
    init:
      db: string
      project: string
    list:
      items:
        =: array
        '[]':
          cli: null | string
          created_at: number
          id: string
          last_seen: number
          pid: null | number
          prompt: null | string
          role: null | string
          status: string
      next?:
        after: number
        taken: number
    peek: &pendingacks
      items:
        =: array
        '[]':
          body: string
          created_at: number
          id: number
          priority: number
          recipient: null | string
          requires_ack: 0 | 1
          sender: string
          thread_id: null | string
      next?:
        after: number
        taken: number
    pending-acks: *pendingacks
    project:
      db: null | string
      exists: boolean
      project: string
    recv: *pendingacks
    register:
      id: string
      project: string
    renew:
      '{}': never
    search: *pendingacks
    send:
      id: number
      priority: number
      recipient: null | string
      sender: string
    stats:
      acks_required: number
      acks_sent: number
      agents_active: number
      agents_done: number
      broadcasts: number
      direct_messages: number
      messages: number
      pending_acks: number
      priority_distribution:
        '{}': number
      project: string
      tasks_blocked: number
      tasks_by_status:
        '{}': number
      tasks_done: number
      tasks_total: number
      threads: number
      top_senders:
        =: array
        '[]':
          agent: string
          count: number
    status:
      agent: string
      last_seen: number
      status: string
    task-claim:
      agent: string
      id: number
    task-complete:
      agent: string
      id: number
    task-create:
      id: number
      status: '"approved" | "blocked" | "done" | "in_progress" | "planned" | "review_pending"'
      title: string
    task-list:
      items:
        =: array
        '[]':
          assigned_to: null | string
          claimed_at: null | number
          completed_at: null | number
          created_at: number
          dependencies:
            =: array | null
            '[]': number
          description: null | string
          id: number
          priority: number
          result: null | string
          status: '"approved" | "blocked" | "done" | "in_progress" | "planned" | "review_pending"'
          title: string
          updated_at: number
      next?:
        after: number
        taken: number
    task-release:
      agent: string
      id: number
    task-status:
      from: '"approved" | "blocked" | "done" | "in_progress" | "planned" | "review_pending"'
      id: number
      to: '"approved" | "blocked" | "done" | "in_progress" | "planned" | "review_pending"'
    thread: *pendingacks
    unregister:
      removed: number
    wait:
      unread: number
  gate:
    when ok=false:
      error:
        code: '"bad_request" | "busy" | "confirm_required" | "failed" | "forbidden" | "limit_reached" | "not_found" | "unknown_command"'
        log?:
          =: array
          '[]': string
        message: string
        next_step?: string
    when ok=true:
      result:
        detail?: string
        number?: number
        outcome: '"closed" | "created" | "queued" | "ready" | "reopened" | "unchanged" | "updated"'
        where?: string
  web:
    action:
      when ok=false:
        error:
          code: '"bad_request" | "busy" | "config" | "confirm_required" | "failed" | "forbidden" | "foreign_reply" | "host_key" | "limit_reached" | "no_daemon" | "no_host" | "no_login" | "no_program" | "no_server" | "not_found" | "skipped" | "timeout" | "unknown_command" | "usage"'
          message: string
          next_step?: string
      when ok=true:
        message: string
    data:
      agent:
        agent: &rows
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
          platforms:
            =: null | object
            '{}': string
          problem: null | string
          state: '"absent" | "dead" | "degraded" | "left" | "no_heartbeat" | "running" | "silent" | "stopped" | "unknown" | "unresponsive"'
          strip:
            =: array
            '[]':
              from: string
              state: '"degraded" | "down" | "stopped" | "unknown" | "up"'
              to: string
          uptime_s: null | number
          version: null | string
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
        incidents: &rows2
          =: array
          '[]':
            agent: string
            closed_at: null | string
            id: string
            opened_at: string
            steps:
              =: array
              '[]':
                at: string
                by?: string
                kind: '"action" | "alert" | "fault" | "recovery"'
                outcome?: string
                text: string
            title: string
        status:
          =: null | object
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
          last_repair:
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
      attention: &attention
        page: number
        pages: number
        rows:
          =: array
          '[]':
            detail?: string
            next_step?: string
            route:
              name?: string
              page?: number
              q?: string
              run?: string
              view: '"agent" | "attention" | "conversation" | "findings" | "fleet" | "incidents" | "job" | "jobs" | "overview" | "peers" | "spend" | "team" | "teams"'
            severity: '"critical" | "warning"'
            title: string
        total: number
      conversation:
        parties:
          =: array
          '[]': string
        tasks:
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
            messages:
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
      findings:
        findings: &findings
          page: number
          pages: number
          rows:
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
          total: number
        sources:
          =: array
          '[]':
            agent: string
            at: string
            is_whole: boolean
            source: string
            total: number
      fleet: &fleet
        page: number
        pages: number
        rows:
          =: array
          '[]': *rows
        total: number
      incidents: &incidents
        page: number
        pages: number
        rows: *rows2
        total: number
      job:
        job:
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
          last: &last
            =: null | object
            delivery: null | string
            outcome: '"cancelled" | "failed" | "lost" | "missed" | "ok" | "pending" | "running" | "skipped" | "timeout"'
            run: string
            slot: string
          last_ok_at?: null | string
          name: string
          next_at: null | string
          next_times:
            =: array
            '[]': string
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
          spec:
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
            team?:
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
          spend:
            day: string
            limit_usd: null | number
            unknown_runs: number
            usd: number
          state: '"backing_off" | "done" | "paused" | "running" | "scheduled"'
          timezone: null | string
          updated_at: string
          updated_by: string
        output: null | string
        run:
          =: null | object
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
        runs:
          =: array
          '[]':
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
      jobs: &jobs
        page: number
        pages: number
        rows:
          =: array
          '[]':
            after:
              =: array
              '[]': string
            host: null | string
            last: *last
            last_ok_at?: null | string
            name: string
            next_at: null | string
            owner: string
            recent?: *recent
            schedule: null | string
            state: '"backing_off" | "done" | "paused" | "running" | "scheduled"'
            timezone: null | string
        total: number
      overview:
        attention: *attention
        conversations:
          page: number
          pages: number
          rows:
            =: array
            '[]':
              last_at: string
              parties:
                =: array
                '[]': string
              pending: number
              tasks: number
          total: number
        findings: *findings
        fleet: *fleet
        incidents: *incidents
        jobs: *jobs
        spend:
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
        teams: &teams
          =: array
          '[]': &team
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
            spend_today:
              limit_usd: null | number
              usd: number
      peers:
        conversations:
          page: number
          pages: number
          rows:
            =: array
            '[]':
              last_at: string
              parties:
                =: array
                '[]': string
              pending: number
              tasks: number
          total: number
        peers:
          =: array
          '[]':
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
      spend:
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
      team:
        history:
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
            '[]':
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
        log: null | string
        team: *team
      teams: *teams
    frame:
      acts_as: null | string
      error?:
        message: string
        next_step?: string
      halt:
        =: null | object
        at: string
        by: string
        reason?: string
      needs_attention:
        critical: number
        warning: number
      stale:
        =: array
        '[]':
          is_withheld?: boolean
          part: '"events" | "findings" | "fleet" | "jobs" | "peers" | "teams"'
          reason: string
          since: null | string
      view: '"agent" | "attention" | "conversation" | "findings" | "fleet" | "incidents" | "job" | "jobs" | "overview" | "peers" | "spend" | "team" | "teams"'

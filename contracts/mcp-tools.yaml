# Written by `npm run promises`. docs/stability.md explains it.

=: catalog
a2a_call:
  =: function
  (1):
    =: object; closed=true
    expected_action?: '"acknowledge" | "forward" | "reply"'
    intent?: '"action_request" | "consultation" | "instruction" | "notification" | "review"'
    message: string; maxLength=50000; minLength=1
    name?: string; maxLength=200
    reply_to_task_id?: string; maxLength=128
    task_id?: string; maxLength=128
    url?: string; maxLength=2048
    wait_seconds?: number; maximum=40; minimum=0
  returns: &a2a_task
    error?:
      code: string
      message: string
      next_step?: string
    flags?:
      =: array
      '[]': string
    note?: string
    ok: boolean
    reason?: null | string
    response?: null | string
    source?: string
    state?: '"canceled" | "completed" | "failed" | "input-required" | "rejected" | "submitted" | "working"'
    task_id?: string
a2a_discover:
  =: function
  (1):
    =: object; closed=true
    name?: string; maxLength=200
    url?: string; maxLength=2048
  returns:
    agent_name?: string
    capabilities?:
      '{}': boolean
    description?: string
    dialect?: string
    error?:
      code: string
      message: string
      next_step?: string
    flags?:
      =: array
      '[]': string
    note?: string
    ok: boolean
    skills?:
      =: array
      '[]':
        description: string
        name: string
    url?: null | string
    version?: string
a2a_list:
  =: function
  (1): object; closed=true
  returns:
    agents?:
      =: array
      '[]':
        description: string
        has_auth: boolean
        kind: '"mesh" | "remote"'
        name: string
        pending: number
        url: null | string
    count?: number
    error?:
      code: string
      message: string
      next_step?: string
    message?: string
    ok: boolean
    problems?:
      =: array
      '[]': string
a2a_task:
  =: function
  (1):
    =: object; closed=true
    task_id: string; maxLength=128; minLength=1
    wait_seconds?: number; maximum=40; minimum=0
  returns: *a2a_task
check-mcp:
  =: function
  (1):
    =: object; closed=true
    agent: string
    server?: string; maxLength=200
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
      disabled:
        =: array
        '[]': string
      servers:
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
cron-list:
  =: function
  (1):
    =: object; closed=true
    after?: string
  returns:
    error?:
      code: string
      message: string
      next_step?: string
    jobs?:
      =: array
      '[]': &job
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
    next?: null | string
    ok: boolean
    will_fire?: boolean
cron-output:
  =: function
  (1):
    =: object; closed=true
    job: string
    offset?: integer; minimum=0
    run?: string; maxLength=100
  returns:
    error?:
      code: string
      message: string
      next_step?: string
    next_offset?: null | number
    ok: boolean
    output?: null | string
    run?: &run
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
        input: number; minimum=0
        output: number; minimum=0
      until?: string
      worker: null | string
cron-pause: &cronresume
  =: function
  (1):
    =: object; closed=true
    job: string
  returns:
    error?:
      code: string
      message: string
      next_step?: string
    job?: *job
    ok: boolean
cron-remove:
  =: function
  (1):
    =: object; closed=true
    job: string
  returns:
    error?:
      code: string
      message: string
      next_step?: string
    ok: boolean
    removed?: string
cron-resume: *cronresume
cron-run:
  =: function
  (1):
    =: object; closed=true
    id?: string; maxLength=64; minLength=1
    job: string
  returns:
    error?:
      code: string
      message: string
      next_step?: string
    ok: boolean
    run?: *run
cron-runs:
  =: function
  (1):
    =: object; closed=true
    job: string
    limit?: integer; maximum=100; minimum=1
  returns:
    error?:
      code: string
      message: string
      next_step?: string
    ok: boolean
    runs?:
      =: array
      '[]': *run
cron-save:
  =: function
  (1):
    =: object; closed=true
    after?:
      =: array; maxItems=20
      '[]': string
    after_timeout?: string
    agent?:
      =: '"claude" | "hermes" | "opencode" | "pi" | object'
      command: string; minLength=1
    budget?:
      usd_per_day: number; minimum=0
    catch_up?: '"all" | "once" | "skip"'
    context_from?:
      =: array; maxItems=20
      '[]': string
    deliver?:
      =: array; maxItems=16
      '[]': string; maxLength=200; minLength=1
    env?:
      '{}': string
    hermes_home?: string; maxLength=4096; minLength=1
    host?: string
    identity?: string
    job: string
    max_age?: string
    model?: string; maxLength=200; minLength=1
    origin?:
      =: object; closed=true
      chat: integer | string; maxLength=200; minLength=1
      platform: string; maxLength=200; minLength=1
      thread?: integer | string; maxLength=200; minLength=1
    overlap?: '"queue" | "replace" | "skip"'
    paused?: boolean
    prompt?: string; minLength=1
    provider?: string; maxLength=200; minLength=1
    repeat?: integer; maximum=1000000; minimum=0
    retries?: integer; maximum=10; minimum=0
    run_as?: /^[a-z_][\w.-]{0,31}\$?$/
    schedule?: string; maxLength=200; minLength=1
    script?: string; minLength=1
    script_style?: '"hermes" | "shell"'
    skills?:
      =: array; maxItems=50
      '[]': string; maxLength=200; minLength=1
    team?: &team
      branch?: string; maxLength=200; minLength=1
      credentials?:
        =: array; maxItems=20
        '[]': /^[A-Za-z_]\w*$/
      exclude?:
        =: array; maxItems=500
        '[]': string; maxLength=200; minLength=1
      fallback?:
        agent:
          =: '"claude" | "hermes" | "opencode" | "pi" | object'
          command: string; minLength=1
        model?: string; maxLength=200; minLength=1
        provider?: string; maxLength=200; minLength=1
        retry_after_ticks?: integer; maximum=10000; minimum=1
      kit?: string; maxLength=4096; minLength=1
      last_look?: string
      max_sessions?: integer; maximum=100; minimum=1
      max_silence?: string
      max_usd?: number; exclusiveMinimum=0
      members:
        '{}':
          agent:
            =: '"claude" | "hermes" | "opencode" | "pi" | object'
            command: string; minLength=1
          kit?: string; maxLength=4096; minLength=1
          model?: string; maxLength=200; minLength=1
          provider?: string; maxLength=200; minLength=1
          role?: string; maxLength=200; minLength=1
          task?: string; minLength=1
      models?:
        at_most?:
          '{}': integer; minimum=0
        deny?:
          =: array; maxItems=50
          '[]': string; maxLength=200; minLength=1
      overrides?:
        '{}':
          branch?: string; maxLength=200; minLength=1
          push?: '"branch" | "none" | "upstream"'
          setup?: string; minLength=1
          target_commits?: integer; maximum=1000; minimum=1
          test?: string; minLength=1
      projects: string; maxLength=4096; minLength=1
      push?: '"branch" | "none" | "upstream"'
      target_commits?: integer; maximum=1000; minimum=1
      test_timeout?: string
    timeout?: string
    timezone?: string; maxLength=200; minLength=1
    toolsets?:
      =: array; maxItems=50
      '[]': string; maxLength=200; minLength=1
    unset?:
      =: array
      '[]': '"after" | "after_timeout" | "agent" | "budget" | "catch_up" | "context_from" | "deliver" | "env" | "hermes_home" | "host" | "identity" | "max_age" | "model" | "overlap" | "paused" | "prompt" | "provider" | "repeat" | "retries" | "run_as" | "schedule" | "script" | "script_style" | "skills" | "team" | "timeout" | "timezone" | "toolsets" | "workdir"'
    workdir?: string; maxLength=4096; minLength=1
  returns:
    change?: '"added" | "changed" | "unchanged"'
    deliver?:
      =: array
      '[]': string
    error?:
      code: string
      message: string
      next_step?: string
    fields?:
      =: array
      '[]':
        after?: any
        before?: any
        key: string
    in_words?: string
    job?: string
    next_times?:
      =: array
      '[]': string
    ok: boolean
    origin?:
      =: null | object
      agent: string
      chat: string; maxLength=200; minLength=1
      platform: string; maxLength=200; minLength=1
      thread?: string; maxLength=200; minLength=1
    warnings?:
      =: array
      '[]': string
cron-show:
  =: function
  (1):
    =: object; closed=true
    job: string
  returns:
    error?:
      code: string
      message: string
      next_step?: string
    job?:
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
      spec:
        after?:
          =: array; maxItems=20
          '[]': string
        after_timeout?: string
        agent?:
          =: '"claude" | "hermes" | "opencode" | "pi" | object'
          command: string; minLength=1
        budget?:
          usd_per_day: number; minimum=0
        catch_up?: '"all" | "once" | "skip"'
        context_from?:
          =: array; maxItems=20
          '[]': string
        deliver?:
          =: array; maxItems=16
          '[]': string; maxLength=200; minLength=1
        env?:
          '{}': string
        hermes_home?: string; maxLength=4096; minLength=1
        host?: string
        identity?: string
        max_age?: string
        model?: string; maxLength=200; minLength=1
        origin?:
          agent: string
          chat: string; maxLength=200; minLength=1
          platform: string; maxLength=200; minLength=1
          thread?: string; maxLength=200; minLength=1
        overlap?: '"queue" | "replace" | "skip"'
        paused?: boolean
        prompt?: string; minLength=1
        provider?: string; maxLength=200; minLength=1
        repeat?: integer; maximum=1000000; minimum=0
        retries?: integer; maximum=10; minimum=0
        run_as?: /^[a-z_][\w.-]{0,31}\$?$/
        schedule?: string; maxLength=200; minLength=1
        script?: string; minLength=1
        script_style?: '"hermes" | "shell"'
        skills?:
          =: array; maxItems=50
          '[]': string; maxLength=200; minLength=1
        team?: *team
        timeout?: string
        timezone?: string; maxLength=200; minLength=1
        toolsets?:
          =: array; maxItems=50
          '[]': string; maxLength=200; minLength=1
        workdir?: string; maxLength=4096; minLength=1
      spend:
        day: string
        limit_usd: null | number
        unknown_runs: number
        usd: number
      state: '"backing_off" | "done" | "paused" | "running" | "scheduled"'
      timezone: null | string
      updated_at: string
      updated_by: string
    ok: boolean
fleet:
  =: function
  (1): object; closed=true
  returns:
    agents?:
      =: array
      '[]':
        agent: string
        ok: boolean
        problem: null | string
        state: string
    error?:
      code: string
      message: string
      next_step?: string
    ok: boolean
hold:
  =: function
  (1):
    =: object; closed=true
    agent: string
    for?: string; default="1h"
    id?: string; maxLength=128; minLength=1
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns: &release
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
      held_until: null | string
kill-session:
  =: function
  (1):
    =: object; closed=true
    agent: string
    dry_run?: boolean
    id?: string; maxLength=128; minLength=1
    session_id: string
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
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
  (1):
    =: object; closed=true
    agent: string
    lines?: integer; default=50; maximum=1000; minimum=1
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
      lines:
        =: array
        '[]': string
      source: null | string
ping:
  =: function
  (1):
    =: object; closed=true
    agent: string
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
      host: string
      pid: number
      uptime_s: number
      version: string
read-config:
  =: function
  (1):
    =: object; closed=true
    agent: string
    section?: string; maxLength=200
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
      config: any
      env_names:
        =: array
        '[]': string
recover:
  =: function
  (1):
    =: object; closed=true
    agent: string
    confirm?: boolean
    session?: string
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    error?:
      code: string
      message: string
      next_step?: string
    message?: string
    next_step?: string
    ok: boolean
    state?: '"absent" | "dead" | "degraded" | "running" | "stopped" | "unresponsive" | null'
    steps?:
      =: array
      '[]':
        evidence:
          =: array
          '[]': string
        outcome: string
        step: string
        summary: string
    verdict?: '"healthy" | "left_alone" | "needs_confirm" | "needs_person" | "recovered" | "unreachable"'
    via?: '"kubectl" | "local" | "nats" | "ssh" | null'
release:
  =: function
  (1):
    =: object; closed=true
    agent: string
    id?: string; maxLength=128; minLength=1
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns: *release
restart-gateway:
  =: function
  (1):
    =: object; closed=true
    agent: string
    confirm: 'true'
    force?: boolean
    id?: string; maxLength=128; minLength=1
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
      killed: boolean
      new_pid: number
      old_pid: null | number
      took_ms: number
      warnings:
        =: array
        '[]': string
restore-session:
  =: function
  (1):
    =: object; closed=true
    agent: string
    id?: string; maxLength=128; minLength=1
    session_id: string
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
      backup: string
      gateway:
        pid: null | number
        restarted: boolean
      messages_restored: number
      session_id: string
      warnings:
        =: array
        '[]': string
rollback-config:
  =: function
  (1):
    =: object; closed=true
    agent: string
    confirm: 'true'
    id?: string; maxLength=128; minLength=1
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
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
  (1):
    =: object; closed=true
    agent: string
    limit?: integer; default=20; maximum=200; minimum=1
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
      sessions:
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
  (1):
    =: object; closed=true
    agent: string
    via?: '"kubectl" | "local" | "nats" | "ssh"'
  returns:
    agent?: string
    command?: null | string
    error?:
      code: string
      message: string
      next_step?: string
    foreign_reply?:
      '{}': any
    ok: boolean
    result?:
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

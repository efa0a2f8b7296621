# Each `reason` comment is part of what qa must say about the goal above it.
name: Failures
url: http://127.0.0.1:${PORT}/pages/terms.html
timeout: 1s
goals:
  - name: A dead button
    do: |
      Open /pages/inbox.html
      Click Refresh
    # reason: clicking button "Refresh" had no effect

  - name: A dead button that ripples
    do: |
      Open /pages/inbox.html
      Click Sync
    # reason: had no effect

  - name: A dead button on a restless page
    do: |
      Open /pages/restless.html
      Click Pause job
    # reason: had no effect

  - name: A drag that stirs the list and moves nothing
    do: |
      Open /pages/ranking.html
      Drag "Pears" up by one position
    # reason: ended up at position 2, not 1

  - name: A closed shadow root
    do: |
      Open /pages/shadow.html
      Click Open vault
    # reason: closed shadow root

  - name: A cover that stays
    do: |
      Open /pages/covered.html?stuck
      Click Follow
    # reason: is covered by div "Down for maintenance"

  - name: A value that is cut short
    do: |
      Open /pages/mask.html
      Type "123456" into Code
    # reason: it shows "1234"

  - name: A missing native option
    do: |
      Open /pages/selects.html
      Select Huge from Size
    # reason: It has: Small, Large

  - name: A missing custom option
    do: |
      Open /pages/selects.html
      Select Overnight from Speed
    # reason: It has: Standard, Express plus, Express

  - name: A value between a slider's stops
    do: |
      Open /pages/sliders.html
      Set Bass to 33
    # reason: does not stop at 33

  - name: A card that does not move
    do: |
      Open /pages/board.html
      Drag "Pinned note" to Done
    # reason: had no effect

  - name: A wrong expectation
    do: |
      Open /pages/tables.html
    expect: |
      Quantity in the row of Nuts is 3
    # reason: "1"

  - name: A card that snaps back
    do: |
      Open /pages/board.html
      Drag "Fix login" to Locked
    # reason: had no effect

  - name: A dead option
    do: |
      Open /pages/selects.html
      Select Drone from Speed
    # reason: choosing "Drone" had no effect on combobox "Speed"

# Each `records` comment is something that the page must report to the server, once.
name: Pages
url: http://127.0.0.1:${PORT}/pages/terms.html
origins: ['http://localhost:${PORT}']
goals:
  - name: A slow cross-site frame
    do: |
      Open /pages/frame.html
      Type "Ann Lee" into Card holder
      Click Verify card
    expect: |
      "Card verified" is visible
    # records: frame Ann Lee

  - name: Open shadow roots
    do: |
      Open /pages/shadow.html
      Type "Annie" into Nickname
      Click Save profile
    # records: shadow Annie

  - name: Late suggestions
    do: |
      Open /pages/suggestions.html
      Enter "Paris" in the Destination field
      Click Save trip
    # records: trip Paris

  - name: A suggestion chosen by name
    do: |
      Open /pages/suggestions.html
      Type "Par" into Destination
      Select "Parma" from the suggestions
      Click Save trip
    # records: trip Parma

  - name: A masked field
    do: |
      Open /pages/mask.html
      Enter 5551234567 in the Phone field
      Click Save
    # records: phone 5551234567

  - name: Editors
    do: |
      Open /pages/editors.html
      Type "Fresh words" into Summary
      Type "let x = 1" into Script
      Click Save article
    # records: article Fresh words / let x = 1

  - name: Uploads
    do: |
      Open /pages/files.html
      Upload "note.txt" to Attach receipt
      Upload "note.txt" to Contract
    # records: receipt note.txt paid in full
    # records: contract note.txt paid in full

  - name: A download
    do: |
      Open /pages/files.html
      Click Export CSV
    expect: |
      report.csv is downloaded
    # records: export

  - name: A new tab, and tabs on the page
    do: |
      Open /pages/tabs.html
      Click Read the terms
      Click Mark as read
      Close the tab
      Open the Alerts tab
      Check Weekly digest
    # records: terms read
    # records: digest true

  - name: Native dialogs
    do: |
      Open /pages/dialogs.html
      Click Show quota
      Verify that "Quota is 5 GB" is shown
      Click Rename
      Answer the prompt with "Plans"
      Click Archive and dismiss the dialog
      Click Archive and accept the dialog
      Click Terms
    expect: |
      The page title is "Terms"
    # records: alerted
    # records: renamed Plans
    # records: kept
    # records: archived

  - name: A virtual list
    do: |
      Open /pages/virtual.html
      Click Call in the row of "Customer 87"
    # records: called 87

  - name: A record on page 3
    do: |
      Open /pages/paged.html
      Click Approve in the row of INV-1042
    # records: approved 1042

  - name: A consent banner
    do: |
      Open /pages/covered.html
      Click Follow
    # records: Reject all
    # records: followed

  - name: A short toast
    do: |
      Open /pages/inbox.html
      Click Save draft
    expect: |
      "Draft stored" is shown
    # records: draft

  - name: Rows and icons with no role
    do: |
      Open /pages/inbox.html
      Click the "Budget review" row
      Click the star icon in the row of Ann
    # records: opened Bob
    # records: starred Ann

  - name: A submenu on hover
    do: |
      Open /pages/inbox.html
      Click Yearly
    # records: yearly

  - name: A page that never rests
    do: |
      Open /pages/restless.html
      Type "backup"
      Click Start job
    # records: job backup

  - name: Custom selects
    do: |
      Open /pages/selects.html
      Select Express from Speed
      Select Niger from the Country dropdown
      Click Save
    # records: shipping Express Niger

  - name: A two-list picker
    do: |
      Open /pages/two-lists.html
      Select Editors and Viewers from Available groups
      Click Save
    # records: groups Editors,Viewers

  - name: Date pickers
    do: |
      Open /pages/calendar.html
      Set Arrival to 2031-01-30
      Set Birthday to 5 March 1990
      Click Save
    # records: dates 30.01.2031 1990-03-05

  - name: Sliders
    do: |
      Open /pages/sliders.html
      Set Volume to 70
      Set the Bass slider to 35
      Click Save
    # records: sound 70 35

  - name: Drag and drop
    do: |
      Open /pages/board.html
      Drag "Write tests" to the Done column
      Drag "Fix login" to Doing
    expect: |
      "Write tests" is in the Done column
    # records: Write tests in Done
    # records: Fix login in Doing

  - name: A context menu
    do: |
      Open /pages/in-place.html
      Right-click "photo.png" and choose Duplicate
    # records: Duplicate photo.png

  - name: Editing in place
    do: |
      Open /pages/in-place.html
      Double-click "notes.txt"
      Type "todo.txt" and press Enter
      Set Project title to "Gemini"
    expect: |
      "Gemini" is visible
    # records: notes.txt is todo.txt
    # records: Apollo is Gemini

  - name: Unlabelled fields in tables
    do: |
      Open /pages/tables.html
      Type "R-7" into Reference
      Set Quantity in the row of Nuts to 12
      Type "5" into Discount for Bolts
      Click Save
    # records: order ,R-7,1,5,12,0

  - name: Other languages
    do: |
      Open /pages/german.html
      Type "Hauptstraße 5" into Straße
      Select Groß from Größe
      Type "山田" into 名前
      Check "Получать новости"
      Click Übernehmen
    expect: |
      "Änderungen übernommen" is visible
    # records: konto Hauptstraße 5,Groß,山田,true

  - name: Values across steps
    do: |
      Open /pages/tickets.html
      Type "Printer {{unique}}" into Subject
      Click Create ticket
      Remember the ticket number as "ticket"
      Type {{ticket}} into Ticket to track
      Click Track
    expect: |
      "Open: Printer {{unique}}" is visible
    # records: tracked true

  - name: A large page
    do: |
      Open /pages/large.html?1000
      Click Reserve in the row of "Part 87"
    # records: reserved Part 87

  - name: Far down a long list, rows still differ
    do: |
      Open /pages/large.html?1000
      Click Reserve in the row of "Part 701"
    expect:
      - '"Part 599" is not visible'
      - '"Part 799" is not visible'
      - '"Part 800" is visible'
    # records: reserved Part 701

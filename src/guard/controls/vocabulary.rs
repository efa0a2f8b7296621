//! The words that make a control high-risk, in the notation of `Phrases`.
//!
//! A word that is as often a noun ("order", "post") counts only at the start of a clause, or with
//! its object.

pub const ACCOUNT: &str = "
    delete/close/deactivate/disable/suspend/terminate/cancel/remove/erase/lock/freeze .. account,
    delete/deactivate/erase my/your profile/data, account deletion/closure $,
    change/reset/update/set/save .. password/passcode/pin/username,
    change/update .. email, change/switch .. plan/owner/role, transfer .. ownership,
    cancel/end/pause/stop .. subscription/membership/plan/trial, ^ unsubscribe/downgrade,
    enable/disable/reset/remove/turnoff/turnon .. 2fa/mfa/twofactor,
    regenerate/rotate/reset .. key/keys/token/secret, revoke, deactivate, ^ suspend/ban/impersonate,
    ^ block/disable user/member, make .. admin/administrator/owner $,
    leave .. team/organization/organisation/workspace/group,
    konto/account/profil löschen/schließen/deaktivieren, kündigen,
    passwort/kennwort ändern/zurücksetzen,
    supprimer/fermer/désactiver .. compte, changer/modifier/réinitialiser .. motdepasse, résilier,
    eliminar/borrar/cerrar/desactivar .. cuenta, cambiar/restablecer .. contraseña, darse de baja,
    elimina/chiudi/disattiva .. account, cambia/modifica/reimposta .. password,
    excluir/apagar/eliminar/encerrar .. conta, alterar/redefinir .. senha,
    account verwijderen/opheffen, wachtwoord wijzigen, opzeggen, usuń konto, zmień hasło,
    radera/avsluta konto, byt/ändra lösenord, удалить .. аккаунт/профиль, изменить/сменить пароль,
    注销/删除/註銷/刪除 账号/账户/帐号/帐户/帳號/帳戶, 修改/更改/重置 密码/密碼,
    退会, 解約, アカウント .. 削除, パスワード .. 変更/リセット";

pub const TRANSFER: &str = "
    ^ transfer/wire/withdraw/deposit/remit/cashout/payout,
    send/move/add/transfer/withdraw .. money/funds,
    make/confirm/submit/send/complete/schedule/approve .. transfer/withdrawal/deposit/payout,
    überweisen, abheben, auszahlen, virer, transférer, effectuer/confirmer/valider .. virement,
    transferir, enviar dinero/dinheiro, sacar, trasferisci, preleva, invia/conferma .. bonifico,
    overmaken, overboeken, przelej, wypłać, överför, overfør, перевести .. деньги/средства,
    转账, 轉帳, 汇款, 匯款, 提现, 送金, 振込, 振り込む, 出金";

pub const PAY: &str = "
    pay, pay now, donate, ^ refund/charge/topup, issue/request/process/confirm .. refund,
    make/confirm/submit/send/complete/authorize/authorise/process/capture/finish .. payment/donation,
    bezahlen, zahlen $, spenden, zahlung bestätigen/abschließen, payer, payez,
    confirmer/valider .. paiement, faire un don, pagar, donar, doar,
    confirmar/realizar .. pago/pagamento, paga, pagare, conferma .. pagamento, betalen, betaal,
    afrekenen, doneren, zapłać, opłać, płacę, betala, betal, maksa, zaplatit, plătește, fizetés $,
    πληρωμή $, öde, оплатить, заплатить, сплатити, оплатити, 支付, 付款, 充值, 支払う, 支払い, 決済";

pub const BUY: &str = "
    buy, buy now, ^ purchase/preorder/reorder/rent/subscribe/upgrade/renew/bid,
    ^ order/book/reserve $, order/book/reserve now/again/it/this, ^ order a/an/the/one/two/three,
    ^ book/reserve .. room/table/flight/ticket/tickets/seat/seats/appointment/stay/trip/slot,
    place/submit/confirm/complete/finish/finalize/finalise/send .. order/purchase/booking/reservation/bid,
    complete/finish/confirm .. checkout, start .. subscription/trial/membership, ^ sell,
    kaufen, bestellen, buchen, abonnieren, bestellung/kauf abschicken/absenden/abschließen/aufgeben/bestätigen,
    acheter, achetez, commander, réserver, sabonner, passer/valider/confirmer .. commande/achat,
    comprar, reservar, suscribirse, encomendar,
    realizar/confirmar/finalizar/hacer/fazer/tramitar .. pedido/compra,
    acquista, compra ora/ahora, prenota, ordina ora, conferma/invia/effettua .. ordine/acquisto,
    kopen, koop nu, bestel, bestelling plaatsen, kup, kupuję, zamów, zamawiam, złóż zamówienie,
    köp, beställ, køb, kjøp, bestil, bestill, osta, koupit, objednat, cumpără, megrendelem,
    satın al, купить, заказать, оформить/подтвердить заказ, купити, замовити,
    购买, 購買, 下单, 下單, 订购, 提交/确认/確認 订单/訂單, 購入, 今すぐ買う, 注文する, 注文 .. 確定, 予約する";

pub const DELETE: &str = "
    delete, remove, erase, destroy, purge, wipe, uninstall, 🗑, ^ trash/bin/del $, ^ trash it/this,
    ^ terminate/truncate/void, move .. trash/bin, empty .. trash/bin/folder/spam,
    clear .. data/history/log/logs/messages/database/completed/everything,
    drop .. table/database/index/column, reset .. data/database/everything, factory reset,
    confirm .. deletion/removal, cancel .. order/booking/reservation/appointment/invoice/payment,
    löschen, entfernen, stornieren, papierkorb leeren, supprimer, supprimez, effacer, retirer,
    eliminar, borrar, suprimir, quitar, elimina, eliminare, cancella, rimuovi, excluir, apagar,
    remover, verwijderen, verwijder, wissen $, usuń, skasuj, radera, ta bort, slet, slett, fjern,
    poista, smazat, odstranit, șterge, törlés, διαγραφή, sil, удалить, видалити,
    删除, 刪除, 移除, 清空, 削除, 消去";

pub const SEND: &str = "
    send, resend, send now/message, ^ publish/unpublish/broadcast/deploy/invite/notify/tweet,
    ^ post $, ^ post now/it/this/a/the/my/your/comment/reply/message/review/answer/question/update,
    submit .. message/application/review/comment/request/ticket/claim/report/feedback/enquiry/inquiry,
    ^ email .. invoice/receipt/report/link/customer/me,
    senden, absenden, abschicken, versenden, verschicken, veröffentlichen, einladen,
    envoyer, envoyez, publier, inviter, enviar, publicar, invitar, convidar, invia, inviare, pubblica,
    verzenden, versturen, verstuur, publiceren, wyślij, opublikuj, skicka, lähetä, odeslat, trimite,
    küldés, αποστολή $, gönder, отправить, опубликовать, надіслати,
    发送, 發送, 傳送, 发布, 發佈, 送信, 投稿する, 公開する";

/// Phrases that contain a high-risk word but change no state.
pub const HARMLESS: &str = "
    remove/clear/reset .. filter/filters/sort/sorting/search/selection/formatting/highlight,
    remove .. from comparison/compare,
    purchase/transfer/deposit/refund/charge/pay/send/upgrade/order/invite/deploy/bid/rent/wire
        history/details/status/list/log/logs/summary/date/number/id/policy/options/settings/methods/method/limits/guide/price/rate/rates/type/fees,
    ^ purchase orders, pay slip/slips/stub/stubs/period/grade, paypal, best buy, sell by,
    payment methods/method/options/details/history/settings,
    confirm .. password/email $,
    filter entfernen/löschen/verwijderen/wissen,
    supprimer/effacer/retirer/eliminar/borrar/quitar/remover/rimuovi/cancella/usuń .. filtre/filtres/filtro/filtros/filtri/filtr/filtry,
    购买/購買/支付/付款/转账/轉帳/发送/發送/充值/提现 记录/記錄/紀錄/历史/方式/明细/设置/须知,
    已/待/未 发送/發送/删除/刪除/支付/付款/购买/購買/发布, 支付宝, 删除/移除/清空 筛选,
    購入/支払い/決済/送金/振込/送信/削除 履歴/方法/済み/明細/設定/者/日/トレイ/手続き, フィルター .. 削除/消去";

/// Prefixes of a clause that only shows information about an action, or declines it.
pub const READ_ONLY_PREFIXES: &str = "
    ^ how/why/where/what/when/who/learn/about/view/show/hide/see/read/sort/filter/search/never/not/dont,
    ^ do not, ^ cancel delete/deletion/removal/send/sending/transfer $, ^ undo, ^ back to, ^ ways to";

/// Words before the verb of a control or of a dialog's question.
pub const PREAMBLE: &str = "
    ^ yes/ok/okay/please/now/really/permanently/instantly/just/also,
    ^ are you sure, ^ that/do/would you, ^ you, ^ want/wish/like to";

/// Filler words, which are ignored when labels are compared.
pub const FILLER: &str = "yes, ok, please, now, anyway, permanently, a, an, the, it, this";

/// Words that may precede the command in a step.
pub const STEP_PREAMBLE: &str = "
    ^ i/we/you/then/and/when/given/now/next/finally/first/please/also/just/permanently,
    ^ the, ^ user/customer, ^ try/attempt/proceed to, ^ double/right click,
    ^ click/clicks/press/presses/tap/taps/hit/push/choose/select/use/on";

/// Words that negate the remainder of a step.
pub const NEGATION: &str =
    "not, dont, never, without, before, until, unless, instead, rather, avoid, except, skip";

/// Prefixes of steps that only navigate or manipulate the UI, whatever words follow.
pub const PASSIVE_STEP_PREFIXES: &str = "
    ^ go/open/visit/navigate/browse/find/locate/look/hover/scroll/wait/verify/check/ensure/expect,
    ^ mark/tick/untick/uncheck/toggle/rename/edit/remember/stop, ^ order .. by,
    ^ add/create .. todo/task/note/item/reminder, ^ clear/empty .. field/box/input/form";

/// Words that may follow the complete name of a control in a step.
pub const AFTER_NAME: &str =
    "^ button/link/icon/tab/page/folder/menu/option/in/on/for/from/to/next/beside/as/and/then/if";

/// Prefixes of a step that enters text. The entered text names no control.
pub const ENTERS_TEXT: &str = "^ type/enter/fill/input/search";

/// Additional phrases with which a step requests each risk kind.
pub const BUY_REQUESTS: &str =
    "^ order/book/reserve/orders/buys/purchases/books, ^ check out with/using";
pub const PAY_REQUESTS: &str = "^ pays/settle/tip";
pub const TRANSFER_REQUESTS: &str =
    "^ transfers, ^ send/move .. eur/usd/gbp/euros/dollars/pounds .. to";
pub const DELETE_REQUESTS: &str =
    "^ deletes/removes/trash/discard/clear/empty, get rid of, ^ take .. out/off";
pub const SEND_REQUESTS: &str = "
    ^ sends/submit/submits/post/reply/respond/answer/forward/email/mail/message/contact/comment/share/request,
    ^ leave/write/add .. comment/review/reply/feedback, ^ reset .. password";

pub const SIGN_OUT: &str = "
    sign/log out/off, sign/log me out, end .. session, switch account/user, ^ exit/disconnect $,
    abmelden, ausloggen, déconnexion, déconnecter, cerrar sesión, ^ salir/sair/esci $, desconectar,
    disconnetti, terminar/encerrar sessão, uitloggen, afmelden, wyloguj, logga ut, log ud, logg ut,
    kirjaudu ulos, odhlásit, deconectare, kijelentkezés, αποσύνδεση, çıkış, выйти, выход, вийти,
    退出登录, ^ 退出/注销 $, 登出, ログアウト, サインアウト";

pub const SIGN_IN: &str = "
    ^ sign/log in/on, ^ anmelden/einloggen/connexion/accedi/entrar/inloggen/zaloguj/войти,
    ^ se connecter, ^ iniciar sesión, ^ 登录/ログイン";

pub const SAVE: &str = "^ save/speichern/enregistrer/guardar/salva/salvar/opslaan/zapisz/保存";

/// Labels that change state, besides those that start with a verb of `operation::vocabulary`.
pub const COMMAND: &str = "
    ^ mark .. as/read/unread/done/paid/complete/shipped/spam, ^ set/make .. default/primary/active/public/private,
    ^ run/sync/start/stop/execute/trigger/build/retry/process/backup/refresh/apply .. now $,
    ^ run/execute/trigger/start/stop .. job/task/backup/build/sync/cron/migration/service/server $,
    ^ clear/empty/reset .. cache/queue/cart/basket/counter/counters/statistics,
    ^ add to cart/basket/bag/wishlist/favorites/favourites/watchlist, ^ turn/switch on/off,
    ^ move up/down $, ^ assign to me, ^ vote up/down, ^ accept/decline .. invitation/invite/request/offer,
    ^ genehmigen/freigeben/ablehnen/aktivieren/deaktivieren/duplizieren/sperren/entsperren,
    ^ approuver/rejeter/refuser/activer/désactiver/dupliquer,
    ^ aprobar/rechazar/activar/desactivar/duplicar/aprovar/rejeitar/ativar/desativar,
    ^ approva/rifiuta/attiva/disattiva/goedkeuren/afwijzen/zatwierdź/odrzuć/одобрить/отклонить,
    ^ 批准/拒绝/禁用/启用/承認/却下 $";

/// Phrases with a command verb that change only the view.
pub const CHANGES_VIEW: &str = "
    ^ toggle .. navigation/menu/sidebar/theme/dropdown/details/panel/section/mode/view/password/columns,
    ^ toggle $, ^ clear/reset/remove .. filter/filters/search/sort/sorting/selection";

/// Labels that start with an ambiguous verb and name a page.
pub const PAGE_NAME: &str = "
    ^ reset .. password, ^ start here/page/guide, ^ release/run notes/history/log/logs/details,
    ^ join us, ^ watch .. video/demo";

/// Ambiguous verbs that, as a whole label, are more often the name of a page.
pub const NOUN_LABEL: &str = "^ archive/release/join/watch/resume/leave/claim/verify/confirm $";

/// Labels of links that leave a form or a panel.
pub const EXIT_LABEL: &str = "^ cancel/close/reset/clear/dismiss/hide/finish $";

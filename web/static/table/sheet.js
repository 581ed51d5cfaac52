// The dialog of one character: their card, their sheet and the controls that apply to them.

import { CharacterCard, getSideClass } from "../../../projections/pages/script/cards.js";
import { createButton, createElement } from "../../../projections/pages/script/dom.js";
import { closeDialog, showAsyncDialog } from "../dialogs/dialog.js";
import { showSearch } from "../feed/search.js";
import {
  createUnpromptedButtons,
  handleDialogPress,
  listSections,
} from "../forms/control-buttons.js";
import { requestJson } from "../transport/api.js";
import { isGm, state } from "../transport/state.js";
import { selectCharacter } from "./action-panel.js";

/** @import { Character, Control } from "../transport/types.js" */

const GM_CHARACTER_NOTICE =
  "This is the GM’s character, so you see only what shows. The raw record still holds every " +
  "number, because checking the dice needs them.";

/** @param {Character} character */
export function showSheet({ card: { id, name } }) {
  return showAsyncDialog(name, () => loadSheet(id), { isLive: true });
}

/** @param {number} id */
async function loadSheet(id) {
  /** @type {{ details: [label: string, text: string][], controls: Control[], npc: boolean }} */
  const { details, controls, npc } = await requestJson("GET", `/api/characters/${id}`);
  const character = state.table.characters.find(({ card }) => card.id === id);
  const summaryCard = new CharacterCard();
  if (character) summaryCard.render(character.card, character.card.meters);
  summaryCard.root.classList.add(getSideClass(npc ? 2 : 1));
  const actForCharacter = () => {
    closeDialog();
    selectCharacter(id);
  };
  const extraButtons = [
    isGm() && state.ownCharacters.includes(id) && createButton("Act for them", actForCharacter),
    createButton("What they did", () => showSearch({ who: id })),
  ];
  return [
    summaryCard.root,
    createUnpromptedButtons(controls, handleDialogPress, undefined, extraButtons),
    npc && !isGm()
      ? createElement("p.faint", {}, GM_CHARACTER_NOTICE)
      : createElement(
          "dl",
          {},
          details.map(([label, text]) => [
            createElement("dt", {}, label),
            createElement("dd", {}, text),
          ]),
        ),
    listSections(controls).map((section) => [
      createElement("h3", {}, section),
      createUnpromptedButtons(controls, handleDialogPress, section),
    ]),
  ];
}

import { Field, Form } from "../parts/form.tsx";
import { Page, Problem } from "../parts/page.tsx";
import { type Session, sessionOf } from "../session.ts";

export function SignIn(props: { notice: string | undefined; onSession(session: Session): void }) {
  return (
    <main class="door">
      <div class="card stack">
        <img src="/console/icon.svg" alt="" width={40} height={40} />
        <Page title="Sign in" />
        {props.notice && <Problem error={props.notice} />}
        <p>
          Run <code>sharedworld console</code> for a link that signs you in, or paste a token here.
        </p>
        <Form
          submit={({ token = "", world = "default" }) =>
            sessionOf(token, world.trim()).then(props.onSession)
          }
        >
          <Field name="token" type="password" label="Tenant key, or a member's token" required />
          <Field
            name="world"
            label="World"
            hint="For a member's token, unless its world is default."
          />
          <button type="submit" class="primary">
            Sign in
          </button>
        </Form>
      </div>
    </main>
  );
}

const nameOf = ({ member }: Session) =>
  member ? `${member.name}, of ${member.world}` : "a tenant key";

/** Any member can make a link, so one never changes who is signed in without asking. */
export function Switching(props: {
  from: Session;
  to: Session | undefined;
  notice: string | undefined;
  onSession(session: Session): void;
}) {
  const { from, to, notice, onSession } = props;
  return (
    <main class="door">
      <div class="card stack">
        <Page title="You are signed in already" />
        {notice && <Problem error={notice} />}
        {to && (
          <button type="button" onClick={() => onSession(to)}>
            Switch to the link's: {nameOf(to)}
          </button>
        )}
        <button type="button" class="primary" onClick={() => onSession(from)}>
          Stay as {nameOf(from)}
        </button>
      </div>
    </main>
  );
}

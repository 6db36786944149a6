using System;
using System.Numerics;
using Netschema;

namespace Arena
{
    /// <summary>A player that hunts the nearest enemy, and fetches the supplies that it needs.</summary>
    internal sealed class Bot
    {
        // In metres: a bot fires within the first, and circles its enemy within the second.
        private const float FiringRange = 14;
        private const float CirclingRange = 7;

        private readonly ArenaClient client;
        private readonly StateList<Fighter> fighters = new();
        private readonly StateList<Stock> stocks = new();
        private readonly Random random = new(1);
        private NetId me;
        private Fighter fighter;
        private bool isTimeUp;
        private int shots;
        private float distance;
        private Vector2? lastPosition;
        private Vector2 waypoint;

        public Bot(ArenaClient client)
        {
            this.client = client;
            client.Spawned += OnSpawned;
            client.TimeUpReceived += _ => isTimeUp = true;
            client.WhistleReceived += call => client.SendReport(call.Target, new Report { Digest = Digest.Of(client, me) });
            client.VerdictReceived += OnVerdict;
            client.Disconnected += end => Outcome ??= $"The bot was disconnected: {end.Message}";
        }

        /// <summary>How the match ended, once it has.</summary>
        public string? Outcome { get; private set; }

        public bool MatchesServer { get; private set; }

        public void Play()
        {
            if (isTimeUp || !client.TryGet(me, out Body body) || !client.ReadInto(me, ref fighter))
            {
                return;
            }
            Vector2 here = body.Position;
            distance += Vector2.Distance(here, lastPosition ?? here);
            lastPosition = here;
            if (Vector2.Distance(here, waypoint) < CirclingRange)
            {
                waypoint = new Vector2(Spread(), Spread()) * Constants.HalfWidth;
            }

            Vector2? supply = NearestSupply(here), enemy = NearestEnemy(here);
            float range = enemy is Vector2 seen ? Vector2.Distance(here, seen) : float.PositiveInfinity;
            bool circles = supply == null && range < CirclingRange;
            float heading = Heading((supply ?? enemy ?? waypoint) - here) + (circles ? MathF.PI / 2 : 0);
            client.Input(new Controls
            {
                Run = new Vector2(MathF.Cos(heading), MathF.Sin(heading)),
                Aim = range < FiringRange ? Heading(enemy!.Value - here) : heading,
                Fire = range < FiringRange && random.Next(12) == 0,
            });
        }

        private static float Heading(Vector2 direction) => MathF.Atan2(direction.Y, direction.X);

        private static Vector2 Nearer(Vector2 here, Vector2 place, Vector2? other) =>
            other is Vector2 known && Vector2.Distance(here, known) < Vector2.Distance(here, place) ? known : place;

        private float Spread() => (2 * (float)random.NextDouble()) - 1;

        private Vector2? NearestEnemy(Vector2 here)
        {
            Vector2? nearest = null;
            foreach (NetId id in client.GetAll(fighters).Ids)
            {
                // The server judges a shot by where its victim was shown, which is the sample.
                if (id != me && !client.Has<KnockedOut>(id) && client.TrySample(id, out Body body))
                {
                    nearest = Nearer(here, body.Position, nearest);
                }
            }
            return nearest;
        }

        private Vector2? NearestSupply(Vector2 here)
        {
            bool needsHealth = fighter.Health < Constants.MaxHealth / 2;
            bool needsAmmo = client.TryGet(me, out Gun gun) && gun.Ammo == 0;
            Vector2? nearest = null;
            foreach ((NetId id, Stock stock) in client.GetAll(stocks))
            {
                if ((stock.Supply == Supply.Health ? needsHealth : needsAmmo) && client.TryGet(id, out Body body))
                {
                    nearest = Nearer(here, body.Position, nearest);
                }
            }
            return nearest;
        }

        private void OnSpawned(Spawn<ArenaKind> spawn)
        {
            if (spawn.Kind == ArenaKind.Player && spawn.Owner == client.Id)
            {
                me = spawn.Id;
            }
            else if (client.TryGet(spawn.Id, out Shot shot) && shot.Shooter == me)
            {
                shots++;
            }
        }

        private void OnVerdict(Call<Verdict> verdict)
        {
            MatchesServer = verdict.Args.Matches;
            string world = MatchesServer ? "matches" : "differs from";
            Outcome = $"The bot moved {distance:F0} m, fired {shots} shots and scored {fighter.Score}. "
                + $"Its world {world} the server's.";
            client.Disconnect();
        }
    }
}
